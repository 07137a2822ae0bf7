profkit_add_unit_test(dump LIBRARIES collectors-cachesim)
