profkit_embed_bpf(sampler program.c)
profkit_add_plugin(SOURCES kernel_code.c pieces.c plugin.c program.c sleepers.c waits.c
                   LIBRARIES profkit::ebpf profkit::perf_event profkit::ptrace profkit::sampler)
