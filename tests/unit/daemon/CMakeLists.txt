profkit_add_unit_test(schedule LIBRARIES commands-daemon)
