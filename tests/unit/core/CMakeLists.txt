foreach(name order space stable_name)
    profkit_add_unit_test(${name} LIBRARIES core)
endforeach()
