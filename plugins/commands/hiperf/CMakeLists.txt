profkit_add_plugin(SOURCES commands.c control.c events.c hiperf.c options.c pipes.c recorder.c
                   LIBRARIES profkit::client profkit::syntax)
