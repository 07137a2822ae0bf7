profkit_add_plugin(SOURCES fields.c script.c LIBRARIES profkit::export)
