profkit_add_plugin(SOURCES commands.c observing.c perf.c reading.c scan.c values.c
                   LIBRARIES profkit::syntax)
