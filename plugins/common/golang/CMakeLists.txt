profkit_add_library(golang SOURCES functions.c LIBRARIES profkit::elf)
