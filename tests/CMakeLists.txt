add_subdirectory(fuzz)
if(PROFKIT_FUZZ)
    return()
endif()

profkit_add_folders(unit/*)

if(NOT CMAKE_CROSSCOMPILING)
    find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
    add_test(NAME e2e COMMAND ${PYTEST} tests/e2e --build-dir=${PROJECT_BINARY_DIR}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(e2e PROPERTIES LABELS e2e TIMEOUT 3600)
endif()
