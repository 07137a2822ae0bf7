foreach(name conveyor order tree)
    profkit_add_unit_test(${name} LIBRARIES core)
endforeach()
