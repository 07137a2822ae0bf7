profkit_add_plugin(SOURCES code.c layout.c lines.c python.c text.c)
