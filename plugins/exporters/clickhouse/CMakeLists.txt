profkit_add_plugin(SOURCES stacks.c recording.c clickhouse.c LIBRARIES profkit::fleet
                   PACKAGES libxxhash)
