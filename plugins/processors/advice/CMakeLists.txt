profkit_add_plugin(SOURCES advice.c)
