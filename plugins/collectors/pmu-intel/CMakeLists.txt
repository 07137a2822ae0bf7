profkit_add_plugin(SOURCES intel.c)
