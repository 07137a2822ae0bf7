if(NOT PROFKIT_HAS_FLEET)
    return()
endif()
profkit_add_plugin(SOURCES stacks.c recording.c clickhouse.c LIBRARIES profkit::fleet
                   PACKAGES libxxhash)
