profkit_add_plugin(SOURCES backtrack.c queue.c tasks.c LIBRARIES profkit::perf_writer)
