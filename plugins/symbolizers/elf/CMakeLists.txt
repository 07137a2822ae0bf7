profkit_add_plugin(SOURCES bounds.c debuginfod.c elf.c files.c minidebuginfo.c plt.c
                   LIBRARIES profkit::dynamic profkit::symbolize PACKAGES liblzma)
target_include_directories(symbolizers-elf SYSTEM PRIVATE ${libdebuginfod_INCLUDE_DIRS})
