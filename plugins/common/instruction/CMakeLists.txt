profkit_add_library(instruction SOURCES arm64.c x86.c LIBRARIES profkit::base)
