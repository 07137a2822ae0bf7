profkit_add_plugin(SOURCES packet.c perfetto.c stacks.c threads.c
                   LIBRARIES profkit::export profkit::protobuf)
