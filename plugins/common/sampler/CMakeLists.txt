profkit_add_library(sampler SOURCES capture.c recipes.c remote.c LIBRARIES profkit::base)
