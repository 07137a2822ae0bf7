profkit_add_plugin(SOURCES perfprofd.c tally.c LIBRARIES profkit::protobuf)
