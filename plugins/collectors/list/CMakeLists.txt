profkit_add_plugin(SOURCES list.c LIBRARIES profkit::perf_event)
