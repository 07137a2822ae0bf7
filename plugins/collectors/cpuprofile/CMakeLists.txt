profkit_add_plugin(SOURCES cpuprofile.c LIBRARIES profkit::import profkit::v8)
