profkit_add_library(binary SOURCES binary.c LIBRARIES profkit::elf)
