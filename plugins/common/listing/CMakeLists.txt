set_source_files_properties(disassembler.c PROPERTIES
    COMPILE_DEFINITIONS "LLVM_FILE=\"${LLVM_FILE}\"")
profkit_add_library(listing SOURCES choice.c disassembler.c instructions.c listing.c sources.c
                    LIBRARIES profkit::code profkit::dynamic)
