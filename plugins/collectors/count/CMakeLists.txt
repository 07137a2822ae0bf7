profkit_add_plugin(SOURCES count.c LIBRARIES profkit::perf_event)
