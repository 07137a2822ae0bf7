profkit_add_fuzzer(LIBRARIES symbolizers-jit)
