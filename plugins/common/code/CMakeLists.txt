profkit_add_library(code SOURCES code.c LIBRARIES profkit::source)
