# A libFuzzer target for each parser, in a folder of its own. tools/fuzz builds and runs them.
add_library(fuzz-rig STATIC damaged_process.c fake_process.c rig.c)
target_compile_definitions(fuzz-rig PUBLIC WORKLOADS="${PROJECT_SOURCE_DIR}/tests/workloads")
target_include_directories(fuzz-rig PUBLIC .)
target_link_libraries(fuzz-rig PUBLIC core profkit::runtime)

# Builds FOLDER/target.c. It lies beside profkit, and so finds the same plugins.
function(profkit_add_fuzzer)
    cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "LIBRARIES")
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
    # An ordinary build only compiles it, which keeps it in step and lets it be linted.
    add_library(fuzz-${name}-code OBJECT target.c)
    target_link_libraries(fuzz-${name}-code PUBLIC fuzz-rig ${arg_LIBRARIES})
    if(PROFKIT_FUZZ)
        add_executable(fuzz-${name})
        target_link_libraries(fuzz-${name} PRIVATE fuzz-${name}-code ${arg_LIBRARIES})
        target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
        set_target_properties(fuzz-${name} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
    endif()
endfunction()

profkit_add_folders(*)
