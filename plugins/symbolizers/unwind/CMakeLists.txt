profkit_add_plugin(
    SOURCES aligned.c cache.c cfi.c cgo.c copy.c emulate.c expression.c golang.c image.c join.c
            luajit.c machine.c plugin.c recover.c site.c step.c walk.c
    LIBRARIES profkit::elf profkit::golang profkit::instruction)
