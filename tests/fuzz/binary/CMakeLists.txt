profkit_add_fuzzer(LIBRARIES symbolizers-elf)
target_link_options(fuzz-binary-code INTERFACE LINKER:--wrap=pk_open_regular)
