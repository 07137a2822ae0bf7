profkit_add_plugin(SOURCES dump.c perf.c records.c LIBRARIES profkit::perf_data)
