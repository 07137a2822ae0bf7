profkit_add_plugin(SOURCES autofdo.c counts.c profile.c program.c source.c
                   LIBRARIES profkit::binary profkit::export profkit::instruction
                             profkit::symbolize)
