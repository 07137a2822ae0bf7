profkit_add_unit_test(tally LIBRARIES profkit::perf_event)
profkit_add_unit_test(sampler SOURCES sampler.c rig.c LIBRARIES profkit::perf_event)
profkit_add_unit_test(counter SOURCES counter.c rig.c LIBRARIES profkit::perf_event)
profkit_add_unit_test(drivers LIBRARIES profkit::perf_event)
