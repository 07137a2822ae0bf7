profkit_add_plugin(SOURCES plugin.c LIBRARIES profkit::fields PACKAGES libtraceevent)
