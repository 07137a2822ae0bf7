#include "perf_event/counts.h"

#include "unit.h"

static pk_count_record count_of(uint64_t raw, uint64_t enabled, uint64_t running)
{
    return pk_count_of((pk_count_key){-1, -1, -1, 0}, (pk_reading){raw, enabled, running});
}

TEST(scales_by_the_share_of_time_counted)
{
    pk_count_record count = count_of(1000, 400, 100);
    assert_int_equal(count.value, 4000);
    assert_int_equal(count.raw, 1000);
    assert_int_equal(count.enabled, 400);
    assert_int_equal(count.running, 100);
    assert_int_equal(count_of(1, 5, 3).value, 2);
}

TEST(keeps_a_whole_count_exact)
{
    assert_int_equal(count_of(UINT64_MAX - 1, 7, 7).value, UINT64_MAX - 1);
    assert_int_equal(count_of(1000, 99, 100).value, 1000);
    assert_int_equal(count_of(1000, 99, 100).enabled, 100);
}

TEST(scales_a_day_of_cycles_without_overflow)
{
    const uint64_t day = UINT64_C(86400000000000);
    assert_int_equal(count_of(3 * day + 1, 3 * day, day).value, 9 * day + 3);
    assert_int_equal(count_of(UINT64_MAX / 2, 4, 1).value, UINT64_MAX);
}

TEST(an_event_that_never_ran_is_not_counted)
{
    pk_count_record count = count_of(0, 500, 0);
    assert_int_equal(count.running, 0);
    assert_int_equal(count.enabled, 500);
}

TEST(an_interval_is_scaled_by_its_own_times)
{
    pk_reading since = pk_reading_since((pk_reading){150, 200, 110}, (pk_reading){100, 100, 100});
    assert_int_equal(count_of(since.raw, since.enabled, since.running).value, 500);
    assert_int_equal(pk_reading_since((pk_reading){1, 1, 1}, (pk_reading){2, 2, 2}).raw, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scales_by_the_share_of_time_counted),
        cmocka_unit_test(keeps_a_whole_count_exact),
        cmocka_unit_test(scales_a_day_of_cycles_without_overflow),
        cmocka_unit_test(an_event_that_never_ran_is_not_counted),
        cmocka_unit_test(an_interval_is_scaled_by_its_own_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
