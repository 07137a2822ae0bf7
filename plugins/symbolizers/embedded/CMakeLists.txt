profkit_add_plugin(SOURCES embedded.c LIBRARIES profkit::elf)
