profkit_add_plugin(SOURCES rename.c LIBRARIES profkit::pattern)
