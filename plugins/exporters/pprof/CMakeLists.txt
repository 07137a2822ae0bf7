profkit_add_plugin(SOURCES code.c pprof.c samples.c writer.c LIBRARIES profkit::protobuf
                   PACKAGES zlib)
