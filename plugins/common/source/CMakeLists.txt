profkit_add_library(source SOURCES text.c LIBRARIES profkit::base)
