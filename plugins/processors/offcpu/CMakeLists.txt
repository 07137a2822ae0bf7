profkit_add_plugin(SOURCES offcpu.c LIBRARIES profkit::sampler)
