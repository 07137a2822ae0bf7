foreach(name spellings tables)
    profkit_add_unit_test(${name} SOURCES ${name}.c fake_machine.c LIBRARIES profkit::events)
endforeach()
