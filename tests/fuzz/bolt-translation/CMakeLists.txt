profkit_add_fuzzer(LIBRARIES exporters-fdata)
