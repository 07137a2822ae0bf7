profkit_add_plugin(SOURCES jit.c jitdump.c lines.c naming.c perfmap.c process.c window.c
                   LIBRARIES profkit::elf)
