profkit_add_library(runtime
    SOURCES frames.c images.c launch.c process.c processes.c runtimes.c sample.c thread_locals.c
            ties.c
    LIBRARIES profkit::elf profkit::sampler)
