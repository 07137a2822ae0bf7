profkit_add_plugin(SOURCES archive.c LIBRARIES profkit::elf)
