profkit_add_plugin(SOURCES layout.c objects.c ids.c classes.c lines.c names.c recipe.c ruby.c)
