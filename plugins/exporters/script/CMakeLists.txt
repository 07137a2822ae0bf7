profkit_add_plugin(SOURCES fields.c header.c script.c LIBRARIES profkit::export)
