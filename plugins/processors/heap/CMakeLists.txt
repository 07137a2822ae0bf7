profkit_add_plugin(SOURCES blocks.c heap.c level.c LIBRARIES profkit::sampler)
