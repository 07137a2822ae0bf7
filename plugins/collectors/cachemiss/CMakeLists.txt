profkit_add_plugin(SOURCES cachemiss.c LIBRARIES profkit::perf_event)
