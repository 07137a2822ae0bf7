foreach(name conveyor order space stable_name tree)
    profkit_add_unit_test(${name} LIBRARIES core)
endforeach()
