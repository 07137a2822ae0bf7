foreach(name emulate expression samples)
    profkit_add_unit_test(${name} LIBRARIES symbolizers-unwind)
endforeach()
