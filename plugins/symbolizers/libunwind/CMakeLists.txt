profkit_add_plugin(SOURCES plugin.c process.c LIBRARIES profkit::elf PACKAGES libunwind-generic)
