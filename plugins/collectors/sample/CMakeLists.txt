profkit_add_plugin(SOURCES choice.c sample.c LIBRARIES profkit::perf_event profkit::ptrace
                   profkit::runtime)
