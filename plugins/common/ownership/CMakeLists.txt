profkit_add_library(ownership SOURCES ownership.c LIBRARIES profkit::pattern)
