profkit_add_plugin(SOURCES sample.c LIBRARIES profkit::perf_event)
