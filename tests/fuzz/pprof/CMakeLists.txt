profkit_add_fuzzer()
