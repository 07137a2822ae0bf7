foreach(name conveyor order stable_name tree)
    profkit_add_unit_test(${name} LIBRARIES core)
endforeach()
