profkit_add_plugin(SOURCES folded.c LIBRARIES profkit::import)
