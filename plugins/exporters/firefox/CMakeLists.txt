profkit_add_plugin(SOURCES firefox.c meta.c tables.c thread.c LIBRARIES profkit::export)
