# LLVM is opened only when a listing is made, so nothing else needs it. Its file's name has its version.
foreach(version RANGE 14 30)
    list(APPEND llvm_names LLVM-${version})
endforeach()
find_library(LLVM_LIBRARY NAMES ${llvm_names} LLVM)
if(LLVM_LIBRARY)
    file(REAL_PATH ${LLVM_LIBRARY} llvm_file)
    cmake_path(GET llvm_file FILENAME llvm_file)
else()
    set(llvm_file libLLVM.so)
    message(WARNING "LLVM's shared library was not found, so `annotate` may show only source lines")
endif()
set_source_files_properties(disassembler.c PROPERTIES COMPILE_DEFINITIONS "LLVM_FILE=\"${llvm_file}\"")

profkit_add_library(listing SOURCES choice.c disassembler.c instructions.c listing.c sources.c
                    LIBRARIES profkit::code ${CMAKE_DL_LIBS})
