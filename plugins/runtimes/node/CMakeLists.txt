profkit_add_plugin(SOURCES code.c command.c frames.c inbox.c isolate.c leaf.c log.c node.c
                   LIBRARIES profkit::preload profkit::v8)
profkit_add_preload(node preload.c)
