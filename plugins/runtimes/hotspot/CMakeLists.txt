profkit_add_plugin(
    SOURCES blob.c emulate.c layout.c method.c plugin.c routine.c scope.c site.c step.c
    LIBRARIES profkit::instruction)
