profkit_add_unit_test(demangle LIBRARIES profkit::elf)
profkit_add_unit_test(file LIBRARIES profkit::elf)
target_compile_options(unit-elf-file PRIVATE -g)
target_link_options(unit-elf-file PRIVATE LINKER:--build-id LINKER:--compress-debug-sections=zlib)
