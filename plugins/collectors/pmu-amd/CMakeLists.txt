profkit_add_plugin(SOURCES amd.c)
