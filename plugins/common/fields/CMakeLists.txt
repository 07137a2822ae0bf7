profkit_add_library(fields SOURCES fields.c LIBRARIES profkit::base)
