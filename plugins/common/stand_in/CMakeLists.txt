get_property(plugins GLOBAL PROPERTY PROFKIT_STAND_INS)
foreach(plugin IN LISTS plugins)
    cmake_path(GET plugin FILENAME name)
    cmake_path(GET plugin PARENT_PATH kinds)
    get_property(note GLOBAL PROPERTY PROFKIT_NOTE_OF_${plugin})
    set(target ${kinds}-${name}-plugin)
    add_library(${target} MODULE stand_in.c)
    target_compile_definitions(${target} PRIVATE NAME="${name}" NOTE=${note}
                               IS_COMMAND=$<STREQUAL:${kinds},commands>)
    target_link_libraries(${target} PRIVATE profkit::sdk)
    profkit_install_module(${target} ${kinds} ${name})
endforeach()

# A full build only compiles it, which keeps it in step and lets it be linted.
if(BUILD_TESTING)
    add_library(stand-in OBJECT stand_in.c)
    target_compile_definitions(stand-in PRIVATE NAME="name" NOTE="note" IS_COMMAND=0)
    target_link_libraries(stand-in PRIVATE profkit::sdk)
endif()
