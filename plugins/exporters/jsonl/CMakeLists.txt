profkit_add_plugin(SOURCES jsonl.c LIBRARIES profkit::export)
