find_library(IBERTY_LIBRARY iberty REQUIRED)
profkit_add_library(elf SOURCES build_id.c debug_info.c demangle.c file.c program.c roots.c
                                search.c section.c
                    LIBRARIES profkit::base iberty PACKAGES libdeflate libdw libelf libzstd)
