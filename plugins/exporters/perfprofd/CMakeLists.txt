profkit_add_plugin(SOURCES perfprofd.c programs.c LIBRARIES profkit::protobuf)
