profkit_add_unit_test(chunk LIBRARIES profkit::perf_data)
profkit_add_unit_test(decoder LIBRARIES profkit::perf_data)
