profkit_add_plugin(SOURCES columns.c comments.c locations.c message.c pprof.c samples.c
                   LIBRARIES profkit::import profkit::protobuf profkit::elf)
