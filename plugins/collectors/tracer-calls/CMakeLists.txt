# The kernel's headers name this architecture's system calls. Each becomes a line CALL(read).
set(names ${CMAKE_CURRENT_BINARY_DIR}/syscall_names.inc)
execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include asm/unistd.h -x c /dev/null
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define __NR_[a-z0-9_]+" calls "${macros}")
list(FILTER calls EXCLUDE REGEX "_(syscalls|arch_specific_syscall)$")
list(TRANSFORM calls REPLACE "#define __NR_(.*)" "CALL(\\1)")
list(SORT calls)
list(JOIN calls "\n" lines)
file(CONFIGURE OUTPUT ${names} CONTENT "${lines}\n")

profkit_embed_bpf(tracer plugin.c)
profkit_add_plugin(SOURCES choice.c exits.c functions.c plugin.c probes.c samples.c syscalls.c
                   LIBRARIES profkit::ebpf profkit::elf profkit::instruction profkit::pattern
                             profkit::runtime)
target_include_directories(collectors-tracer-calls PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
