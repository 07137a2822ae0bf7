profkit_add_plugin(SOURCES choice.c sample.c tracers.c LIBRARIES profkit::fields
                   profkit::perf_event profkit::ptrace
                   profkit::runtime)
