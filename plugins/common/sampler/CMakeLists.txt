profkit_add_library(sampler SOURCES capture.c LIBRARIES profkit::base)
