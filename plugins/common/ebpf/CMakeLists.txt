if(PROFKIT_HAS_BPF)
    profkit_add_library(ebpf SOURCES object.c LIBRARIES profkit::perf_event PACKAGES libbpf)
endif()
