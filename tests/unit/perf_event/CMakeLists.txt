profkit_add_unit_test(counts LIBRARIES profkit::perf_event)
profkit_add_unit_test(sampler SOURCES sampler.c fixture.c LIBRARIES profkit::perf_event)
profkit_add_unit_test(counter SOURCES counter.c fixture.c LIBRARIES profkit::perf_event)
profkit_add_unit_test(drivers LIBRARIES profkit::perf_event)
