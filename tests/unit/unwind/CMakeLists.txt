profkit_add_unit_test(trace LIBRARIES symbolizers-unwind)
