profkit_add_fuzzer(LIBRARIES symbolizers-unwind)
target_link_options(fuzz-stack-copy-code INTERFACE LINKER:--wrap=pk_open_regular)
