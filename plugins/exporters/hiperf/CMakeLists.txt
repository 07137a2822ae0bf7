profkit_add_plugin(SOURCES hiperf.c stream.c LIBRARIES profkit::protobuf)
