profkit_add_library(sampler SOURCES capture.c remote.c LIBRARIES profkit::base)
