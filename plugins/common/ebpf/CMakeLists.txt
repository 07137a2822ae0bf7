profkit_add_library(ebpf SOURCES object.c LIBRARIES profkit::perf_event PACKAGES libbpf)
