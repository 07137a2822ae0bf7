profkit_add_plugin(SOURCES bounds.c debuginfod.c elf.c files.c minidebuginfo.c plt.c
                   LIBRARIES profkit::symbolize ${CMAKE_DL_LIBS} PACKAGES liblzma)
