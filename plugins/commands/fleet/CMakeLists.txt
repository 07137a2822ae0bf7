profkit_add_plugin(SOURCES table.c labels.c cost.c upkeep.c fleet.c
                   LIBRARIES profkit::fleet profkit::export profkit::syntax)
