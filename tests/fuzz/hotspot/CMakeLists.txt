profkit_add_fuzzer(LIBRARIES runtimes-hotspot)
