profkit_add_plugin(SOURCES cpuprofile.c LIBRARIES profkit::import)
