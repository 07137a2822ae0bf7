# The parts of profkit that a build or a machine may lack. Recording and a text report need none.
#
# The user of a missing part is told the cure in one sentence, its note. profkit reads a plugin's
# from NAME.so.note when the plugin is not there or does not load. Code that opens a library itself
# has PK_HAS_NAME and PK_NOTE_NAME from "optional.h".

set(PROFKIT_WITHOUT "" CACHE STRING "Features to leave out even if their libraries are there")

# Sets PROFKIT_HAS_NAME. Left out, it costs one line of output and the build of its FOLDERS.
#
#   GIVES            what the user knows it as
#   MODULES          the pkg-config modules that it needs
#   FOUND            the variables that must hold the results of other searches
#   MAIN_MACHINE     it needs x86-64 or arm64
#   BUILD_PACKAGES   the Debian packages that bring all that
#   RECOMMENDS or SUGGESTS   the Debian package that it needs at run time
#   FOLDERS          those under plugins/ that are part of it
#   STAND_INS        those of its plugins that profkit does not look for by name, so that a note
#                    would not be read; see plugins/common/stand_in
function(profkit_feature name)
    cmake_parse_arguments(PARSE_ARGV 1 arg MAIN_MACHINE "GIVES;RECOMMENDS;SUGGESTS"
                          "MODULES;FOUND;BUILD_PACKAGES;FOLDERS;STAND_INS")
    set(has 0)
    profkit_find_cure(cure)
    if(cure)
        message(NOTICE "Left out: ${arg_GIVES}; ${cure}")
        set(note "this build leaves out ${arg_GIVES}; ${cure}")
        set_property(GLOBAL APPEND PROPERTY PROFKIT_LEFT_OUT ${arg_FOLDERS} ${arg_STAND_INS})
        set_property(GLOBAL APPEND PROPERTY PROFKIT_STAND_INS ${arg_STAND_INS})
    else()
        set(has 1)
        set_property(GLOBAL APPEND PROPERTY PROFKIT_RECOMMENDS ${arg_RECOMMENDS})
        set_property(GLOBAL APPEND PROPERTY PROFKIT_SUGGESTS ${arg_SUGGESTS})
        if(arg_RECOMMENDS OR arg_SUGGESTS)
            set(package ${arg_RECOMMENDS} ${arg_SUGGESTS})
            set(note "for ${arg_GIVES}, install the Debian package ${package}")
        endif()
    endif()
    foreach(folder IN LISTS arg_FOLDERS)
        profkit_write_note(${folder} "${note}")
    endforeach()
    string(TOUPPER ${name} NAME)
    foreach(plugin IN LISTS arg_STAND_INS)
        set_property(GLOBAL PROPERTY PROFKIT_NOTE_OF_${plugin} PK_NOTE_${NAME})
    endforeach()
    set_property(GLOBAL APPEND PROPERTY PROFKIT_FEATURES ${name})
    set_property(GLOBAL APPEND_STRING PROPERTY PROFKIT_OPTIONAL_H
                 "#define PK_HAS_${NAME} ${has}\n#define PK_NOTE_${NAME} \"${note}\"\n")
    set(PROFKIT_HAS_${NAME} ${has} PARENT_SCOPE)
endfunction()

# What would bring the feature that is being declared; empty if it is there.
function(profkit_find_cure result)
    set(${result} "" PARENT_SCOPE)
    # A 32-bit system often runs on a 64-bit kernel, which then names the processor.
    if(arg_MAIN_MACHINE AND NOT (CMAKE_SIZEOF_VOID_P EQUAL 8 AND
                                 CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$"))
        set(${result} "use x86-64 or arm64" PARENT_SCOPE)
        return()
    endif()
    list(JOIN arg_BUILD_PACKAGES " and " packages)
    if(name IN_LIST PROFKIT_WITHOUT)
        if(packages)
            set(with " with Debian's ${packages}")
        endif()
        set(${result} "take ${name} out of PROFKIT_WITHOUT and build again${with}" PARENT_SCOPE)
        return()
    endif()
    foreach(module IN LISTS arg_MODULES)
        string(REGEX REPLACE ">=.*" "" prefix ${module})
        pkg_check_modules(${prefix} QUIET ${module})
        list(APPEND arg_FOUND ${prefix}_FOUND)
    endforeach()
    foreach(variable IN LISTS arg_FOUND)
        if(NOT ${variable})
            set(${result} "install Debian's ${packages}, and build again" PARENT_SCOPE)
        endif()
    endforeach()
endfunction()

function(profkit_write_note folder note)
    cmake_path(GET folder PARENT_PATH kinds)
    set(library ${PROJECT_BINARY_DIR}/${PROFKIT_PLUGIN_DIR}/${folder}.so)
    file(REMOVE ${library}.note)
    if(NOT has)
        file(REMOVE ${library}) # from an earlier configuration
    endif()
    if(note AND NOT kinds STREQUAL common)
        file(WRITE ${library}.note "${note}\n")
        install(FILES ${library}.note DESTINATION ${PROFKIT_PLUGIN_DIR}/${kinds})
    endif()
endfunction()

find_program(CLANG clang)
find_path(LIBPFM_HEADERS perfmon/pfmlib.h)

# LLVM's header is not needed, but the name of its file, which has its version.
foreach(version RANGE 14 30)
    list(APPEND llvm_names LLVM-${version})
endforeach()
find_library(LLVM_LIBRARY NAMES ${llvm_names} LLVM)
if(LLVM_LIBRARY)
    file(REAL_PATH ${LLVM_LIBRARY} llvm_path)
    cmake_path(GET llvm_path FILENAME LLVM_FILE)
    string(REGEX MATCH "[0-9]+" llvm_version ${LLVM_FILE})
endif()

file(GLOB runtimes RELATIVE ${PROJECT_SOURCE_DIR}/plugins ${PROJECT_SOURCE_DIR}/plugins/runtimes/*)

# apt installs what is recommended, so that is only for small libraries that need nothing more.
profkit_feature(registers GIVES "runtimes, the sampler ptrace and --heap" MAIN_MACHINE
    FOLDERS ${runtimes} collectors/sampler-ptrace collectors/tracer-heap)
profkit_feature(bpf GIVES "the sampler bpf, --calls and --syscalls" MAIN_MACHINE
    MODULES libbpf>=1.0 FOUND CLANG BUILD_PACKAGES clang libbpf-dev RECOMMENDS libbpf1
    FOLDERS common/ebpf collectors/sampler-bpf collectors/tracer-calls)
profkit_feature(traceevent GIVES "the fields of tracepoints"
    MODULES libtraceevent BUILD_PACKAGES libtraceevent-dev RECOMMENDS libtraceevent1
    FOLDERS collectors/tracepoint-fields)
profkit_feature(pfm GIVES "more names of this CPU's events"
    FOUND LIBPFM_HEADERS BUILD_PACKAGES libpfm4-dev RECOMMENDS libpfm4)
profkit_feature(unwind GIVES "the unwinder libunwind" MAIN_MACHINE
    MODULES libunwind-generic BUILD_PACKAGES libunwind-dev SUGGESTS libunwind8
    FOLDERS symbolizers/libunwind)
profkit_feature(ncurses GIVES "the command top"
    MODULES ncursesw BUILD_PACKAGES libncurses-dev SUGGESTS libncursesw6
    FOLDERS exporters/top)
profkit_feature(llvm GIVES "disassembly"
    FOUND LLVM_LIBRARY BUILD_PACKAGES llvm SUGGESTS libllvm${llvm_version})
profkit_feature(debuginfod GIVES "downloads from debuginfod servers"
    MODULES libdebuginfod BUILD_PACKAGES libdebuginfod-dev SUGGESTS libdebuginfod1)
profkit_feature(fleet GIVES "push, fleet and clickhouse:// inputs"
    MODULES libcurl>=7.62 libxxhash>=0.8 BUILD_PACKAGES libcurl4-openssl-dev libxxhash-dev
    SUGGESTS libcurl4 FOLDERS common/fleet exporters/clickhouse
    STAND_INS collectors/clickhouse commands/fleet commands/push)

get_property(features GLOBAL PROPERTY PROFKIT_FEATURES)
foreach(name IN LISTS PROFKIT_WITHOUT)
    if(NOT name IN_LIST features)
        list(JOIN features ", " known)
        message(FATAL_ERROR "PROFKIT_WITHOUT names ${name}, but the features are ${known}")
    endif()
endforeach()

get_property(definitions GLOBAL PROPERTY PROFKIT_OPTIONAL_H)
file(CONFIGURE OUTPUT features/optional.h CONTENT "${definitions}")
include_directories(${PROJECT_BINARY_DIR}/features)
