# The kinds of target that profkit is made of. The build tree has the layout of an installed one,
# so the executable finds its plugins in the same way in both.

set(PROFKIT_PLUGIN_DIR ${CMAKE_INSTALL_LIBDIR}/profkit)

# Adds every folder that matches the pattern and has a CMakeLists.txt, unless it is left out.
function(profkit_add_folders pattern)
    file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${pattern}/CMakeLists.txt)
    get_property(left_out GLOBAL PROPERTY PROFKIT_LEFT_OUT)
    list(TRANSFORM left_out PREPEND ${PROJECT_SOURCE_DIR}/plugins/)
    foreach(list IN LISTS lists)
        cmake_path(GET list PARENT_PATH folder)
        if(NOT folder IN_LIST left_out)
            add_subdirectory(${folder})
        endif()
    endforeach()
endfunction()

# Links a target with the libraries of pkg-config packages.
function(profkit_use_packages target scope)
    foreach(package IN LISTS ARGN)
        pkg_check_modules(${package} REQUIRED ${package})
        target_include_directories(${target} SYSTEM ${scope}
                                   "$<BUILD_INTERFACE:${${package}_INCLUDE_DIRS}>")
        target_link_libraries(${target} ${scope} ${${package}_LIBRARIES})
    endforeach()
endfunction()

# A static library in the current folder, linked as profkit::NAME and included as "NAME/header.h".
# Headers under sdk/lib are installed, and those under plugins/common are not. Every archive is,
# because the libraries that a third party can use are built on the others.
function(profkit_add_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;PACKAGES")
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent)
    set(target profkit-${name})
    add_library(${target} STATIC ${arg_SOURCES})
    add_library(profkit::${name} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    target_include_directories(${target} PUBLIC
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/sdk/lib>
        $<BUILD_INTERFACE:${parent}>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/profkit/lib>)
    target_compile_definitions(${target} INTERFACE ${PROFKIT_DEFINITIONS})
    target_link_libraries(${target} PUBLIC profkit::sdk ${arg_LIBRARIES})
    profkit_use_packages(${target} PUBLIC ${arg_PACKAGES})
    install(TARGETS ${target} EXPORT profkit ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR})
endfunction()

# Puts a module in the folder of its kind, in the build tree and when it is installed.
function(profkit_install_module target kinds name)
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${PROFKIT_PLUGIN_DIR}/${kinds})
    install(TARGETS ${target} LIBRARY DESTINATION ${PROFKIT_PLUGIN_DIR}/${kinds})
endfunction()

# The plugin in the current folder, plugins/KINDS/NAME. Its code is also the object library
# KINDS-NAME, which unit tests can link, and to which more build settings can be added.
function(profkit_add_plugin)
    cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "SOURCES;LIBRARIES;PACKAGES")
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent)
    cmake_path(GET parent FILENAME kinds)
    set(code ${kinds}-${name})

    add_library(${code} OBJECT ${arg_SOURCES})
    # Only for quoted includes, so that a header here cannot hide one of the system's.
    target_compile_options(${code} INTERFACE -iquote${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${code} PUBLIC profkit::base ${arg_LIBRARIES})
    profkit_use_packages(${code} PUBLIC ${arg_PACKAGES})

    add_library(${code}-plugin MODULE)
    target_link_libraries(${code}-plugin PRIVATE ${code})
    # clang keeps the code of its sanitizers in the executable.
    target_link_options(${code}-plugin PRIVATE $<$<NOT:$<BOOL:${PROFKIT_FUZZ}>>:LINKER:-z,defs>
                        LINKER:--exclude-libs,ALL LINKER:--as-needed)
    profkit_install_module(${code}-plugin ${kinds} ${name})
endfunction()

# NAME.preload, beside the plugin of the current folder. It is loaded into other people's programs,
# whose C library may be older than ours or another one. So it names no library and no version of a
# symbol, and has no sanitizer.
function(profkit_add_preload name)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent)
    cmake_path(GET parent FILENAME kinds)
    add_library(${name}-preload MODULE ${ARGN})
    target_compile_options(${name}-preload PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE
                           -U_FILE_OFFSET_BITS -U_TIME_BITS -fno-stack-protector)
    target_link_options(${name}-preload PRIVATE -fno-sanitize=all -nostdlib)
    # With the suffix .so it would be taken for a plugin.
    set_target_properties(${name}-preload PROPERTIES SUFFIX .preload)
    profkit_install_module(${name}-preload ${kinds} ${name})
endfunction()

# Compiles NAME.bpf.c. The source file that embeds the result gets its path as BPF_OBJECT.
function(profkit_embed_bpf name embedder)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.bpf.o)
    list(TRANSFORM CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES PREPEND -idirafter OUTPUT_VARIABLE headers)
    add_custom_command(OUTPUT ${object}
        COMMAND ${CLANG} -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -D__${CMAKE_SYSTEM_PROCESSOR}__
                -ffreestanding -I${PROJECT_SOURCE_DIR}/plugins/common
                -I${PROJECT_SOURCE_DIR}/sdk/include ${headers}
                -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -fdebug-compilation-dir=.
                -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.bpf.c -o ${object}
        DEPENDS ${name}.bpf.c
        DEPFILE ${object}.d)
    set_source_files_properties(${embedder} PROPERTIES
        OBJECT_DEPENDS ${object} COMPILE_DEFINITIONS BPF_OBJECT="${object}")
endfunction()

# A CMocka program, NAME.c in the current folder unless SOURCES are given.
function(profkit_add_unit_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME area)
    set(target unit-${area}-${name})
    if(NOT arg_SOURCES)
        set(arg_SOURCES ${name}.c)
    endif()
    add_executable(${target} ${arg_SOURCES})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
    target_link_libraries(${target} PRIVATE profkit::base ${arg_LIBRARIES})
    profkit_use_packages(${target} PRIVATE cmocka)
    add_test(NAME ${target} COMMAND ${target})
    set_tests_properties(${target} PROPERTIES LABELS unit)
endfunction()
