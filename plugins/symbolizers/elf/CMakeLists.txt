profkit_add_plugin(SOURCES debuginfod.c elf.c go.c inlines.c lines.c minidebuginfo.c names.c
                           places.c plt.c split.c symbols.c units.c
                   LIBRARIES profkit::elf ${CMAKE_DL_LIBS} PACKAGES liblzma)
