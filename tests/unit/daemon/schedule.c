#include "unit.h"

#include "schedule.h"

enum {
    START = 5000,
    INTERVAL = 1000,
    DURATION = 100
};

TEST(rounds_fill_their_intervals_evenly_and_never_drift)
{
    struct schedule schedule;
    schedule_init(&schedule, START, INTERVAL, 42);
    uint64_t now = START;
    int thirds[3] = {0};
    for (uint64_t round = 0; round < 3000; round++) {
        struct turn turn = schedule_next(&schedule, now, DURATION);
        assert_int_equal(turn.missed, 0);
        assert_int_equal(turn.start, START + round * INTERVAL + turn.offset);
        assert_in_range(turn.offset, 0, INTERVAL - DURATION - 1);
        thirds[turn.offset * 3 / (INTERVAL - DURATION)]++;
        now = turn.start + DURATION + 30;
    }
    for (int third = 0; third < 3; third++)
        assert_in_range(thirds[third], 900, 1100);
}

TEST(intervals_that_have_passed_are_skipped)
{
    struct schedule schedule;
    schedule_init(&schedule, START, INTERVAL, 42);
    schedule_next(&schedule, START, DURATION);
    struct turn turn = schedule_next(&schedule, START + 4 * INTERVAL + 1, DURATION);
    assert_int_equal(turn.missed, 3);
    assert_int_equal(turn.start - turn.offset, START + 4 * INTERVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounds_fill_their_intervals_evenly_and_never_drift),
        cmocka_unit_test(intervals_that_have_passed_are_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
