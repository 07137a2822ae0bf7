cmake_minimum_required(VERSION 3.22)
project(profkit VERSION 0.1.0 DESCRIPTION "A plugin-based profiler for Linux" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(BUILD_TESTING "Build the tests" ON)
option(PROFKIT_WERROR "Treat compiler warnings as errors" OFF)
option(PROFKIT_FUZZ "Build the fuzz targets in place of the tests; needs clang" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(PROFKIT_DEFINITIONS _GNU_SOURCE)
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    list(APPEND PROFKIT_DEFINITIONS _FILE_OFFSET_BITS=64 _TIME_BITS=64)
endif()
add_compile_definitions(${PROFKIT_DEFINITIONS})
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${PROFKIT_WERROR}>:-Werror>)

if(PROFKIT_FUZZ)
    add_compile_options(-O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
include(cmake/Targets.cmake)

# A 32-bit system often runs on a 64-bit kernel, which then names the processor.
if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
    set(PROFKIT_ON_MAIN_MACHINE ON)
else()
    set(PROFKIT_LEFT_OUT
        "runtimes/[^/]+|collectors/sampler-ptrace|collectors/tracer-heap|symbolizers/libunwind")
    set(BUILD_TESTING OFF)
    message(WARNING "Runtimes, the sampler ptrace, --heap, the unwinder libunwind and the tests "
                    "are left out: they need x86-64 or arm64")
endif()

find_program(CLANG clang)
pkg_check_modules(libbpf libbpf>=1.0)
if(CLANG AND libbpf_FOUND AND PROFKIT_ON_MAIN_MACHINE)
    set(PROFKIT_HAS_BPF ON)
else()
    message(WARNING "The sampler bpf, --calls and --syscalls are left out: they need clang, "
                    "libbpf 1.0, and x86-64 or arm64")
endif()

pkg_check_modules(libcurl libcurl>=7.62)
pkg_check_modules(libxxhash libxxhash>=0.8)
if(libcurl_FOUND AND libxxhash_FOUND)
    set(PROFKIT_HAS_FLEET ON)
else()
    message(WARNING "push, fleet and clickhouse:// inputs are left out: they need the headers of "
                    "libcurl 7.62 and xxHash 0.8")
endif()

add_subdirectory(sdk)
add_subdirectory(core)
profkit_add_folders(plugins/*/*)
include(cmake/Package.cmake)

if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
