profkit_add_plugin(SOURCES speedscope.c LIBRARIES profkit::export)
