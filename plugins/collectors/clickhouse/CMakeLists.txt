profkit_add_plugin(SOURCES facts.c parts.c clickhouse.c LIBRARIES profkit::fleet profkit::import)
