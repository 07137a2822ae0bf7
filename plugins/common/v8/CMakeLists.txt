profkit_add_library(v8 SOURCES names.c LIBRARIES profkit::base)
