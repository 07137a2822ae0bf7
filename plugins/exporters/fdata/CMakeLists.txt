profkit_add_plugin(SOURCES advice.c binary.c edges.c events.c fdata.c functions.c paths.c samples.c
                           translation.c
                   LIBRARIES profkit::binary)
