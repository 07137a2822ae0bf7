profkit_add_plugin(SOURCES exporter.c LIBRARIES profkit::perf_writer)
