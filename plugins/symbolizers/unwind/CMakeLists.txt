profkit_add_plugin(
    SOURCES aligned.c cache.c cfi.c cgo.c copy.c emulate.c exidx.c expression.c golang.c image.c
            join.c luajit.c machine.c plugin.c recover.c site.c step.c thumb.c walk.c
    LIBRARIES profkit::elf profkit::golang profkit::instruction)
