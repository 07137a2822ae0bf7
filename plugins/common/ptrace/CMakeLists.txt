if(NOT PROFKIT_HAS_REGISTERS)
    profkit_add_library(ptrace SOURCES unavailable.c LIBRARIES profkit::perf_event)
    return()
endif()

profkit_add_library(ptrace
    SOURCES address_space.c call_rules.c helper.c hold.c procfs.c registers.c setuid.c sleepers.c
            snapshot.c tracer.c
    LIBRARIES profkit::perf_event profkit::sampler)
