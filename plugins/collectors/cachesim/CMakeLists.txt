profkit_add_plugin(
    SOURCES cachesim.c control.c dump.c geometry.c layout.c ranges.c results.c simulation.c
    LIBRARIES profkit::elf profkit::events profkit::perf_event)
