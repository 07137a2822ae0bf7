foreach(name emulate expression ranges samples)
    profkit_add_unit_test(${name} LIBRARIES symbolizers-unwind)
endforeach()
