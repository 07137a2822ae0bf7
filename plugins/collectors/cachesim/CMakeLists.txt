profkit_add_plugin(
    SOURCES cachesim.c control.c dump.c geometry.c layout.c log_keeper.c programs.c
            ranges.c results.c simulation.c
    LIBRARIES profkit::elf profkit::events profkit::perf_event)
