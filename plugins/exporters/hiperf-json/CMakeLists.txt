profkit_add_plugin(SOURCES hiperf_json.c symbols.c thread.c tree.c LIBRARIES profkit::export)
