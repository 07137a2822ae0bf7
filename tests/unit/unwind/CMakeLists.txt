foreach(name expression samples trace)
    profkit_add_unit_test(${name} LIBRARIES symbolizers-unwind)
endforeach()
