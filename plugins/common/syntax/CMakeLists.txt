profkit_add_library(syntax SOURCES help.c syntax.c LIBRARIES profkit::base)
