foreach(name arm32 emulate exidx expression goroutines ranges samples)
    profkit_add_unit_test(${name} LIBRARIES symbolizers-unwind)
endforeach()
