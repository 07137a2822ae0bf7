profkit_add_plugin(SOURCES arm.c)
