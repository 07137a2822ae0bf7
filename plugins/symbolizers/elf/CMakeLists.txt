profkit_add_plugin(SOURCES bounds.c debuginfod.c elf.c files.c inlines.c lines.c minidebuginfo.c names.c
                           plt.c queries.c split.c symbols.c units.c
                   LIBRARIES profkit::elf profkit::golang ${CMAKE_DL_LIBS} PACKAGES liblzma)
