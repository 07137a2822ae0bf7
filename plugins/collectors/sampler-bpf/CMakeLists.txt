find_program(CLANG clang)
pkg_check_modules(libbpf libbpf>=1.0)
if(NOT CLANG OR NOT libbpf_FOUND OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    message(WARNING "The sampler bpf is left out: it needs clang, libbpf 1.0, and x86-64 or arm64")
    return()
endif()

set(object ${CMAKE_CURRENT_BINARY_DIR}/sampler.bpf.o)
list(TRANSFORM CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES PREPEND -idirafter OUTPUT_VARIABLE system_headers)
add_custom_command(OUTPUT ${object}
    COMMAND ${CLANG} -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -D__${CMAKE_SYSTEM_PROCESSOR}__
            -ffreestanding -I${PROJECT_SOURCE_DIR}/plugins/common -I${PROJECT_SOURCE_DIR}/sdk/include
            ${system_headers}
            -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -fdebug-compilation-dir=. -MD -MF ${object}.d
            -c ${CMAKE_CURRENT_SOURCE_DIR}/sampler.bpf.c -o ${object}
    DEPENDS sampler.bpf.c
    DEPFILE ${object}.d)
set_source_files_properties(program.c PROPERTIES
    OBJECT_DEPENDS ${object} COMPILE_DEFINITIONS BPF_OBJECT="${object}")

profkit_add_plugin(SOURCES kernel_code.c pieces.c plugin.c program.c sleepers.c waits.c
                   LIBRARIES profkit::perf_event profkit::ptrace profkit::sampler PACKAGES libbpf)
