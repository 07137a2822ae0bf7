profkit_add_plugin(SOURCES kallsyms.c kernel.c LIBRARIES profkit::elf)
