profkit_add_plugin(SOURCES offcpu.c wakers.c LIBRARIES profkit::sampler)
