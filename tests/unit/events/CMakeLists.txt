foreach(name spellings tables)
    profkit_add_unit_test(${name} SOURCES ${name}.c bench.c LIBRARIES profkit::events)
endforeach()
