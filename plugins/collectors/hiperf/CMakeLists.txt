profkit_add_plugin(SOURCES describe.c hiperf.c LIBRARIES profkit::protobuf)
