#include "perf_event/sampler.h"

#include "fixture.h"
#include "unit.h"

#include <malloc.h>
#include <poll.h>

static const pk_sampling every_fault = {
    .period = 1, .stacks = PK_STACKS_NONE, .data_addresses = true, .user_only = true};

static pk_sampler *started(fixture *test, pk_sampling sampling)
{
    pk_sampler *sampler;
    assert_ok(pk_sampler_open(&test->events, &sampling, &test->target, &sampler));
    assert_ok(pk_sampler_start(sampler));
    return sampler;
}

static void end(pk_sampler *sampler)
{
    assert_ok(pk_sampler_stop(sampler));
    assert_ok(pk_sampler_finish(sampler));
}

TEST(a_pause_takes_effect_at_once)
{
    fixture *test = fixture_create("page-faults", false);
    pk_sampler *sampler = started(test, every_fault);
    for (int round = 0; round < 50; round++) {
        take_faults(test, 0, 3);
        assert_ok(pk_sampler_stop(sampler));
        take_faults(test, 0, 7);
        assert_ok(pk_sampler_start(sampler));
    }
    end(sampler);
    assert_int_equal(test->faults.rows[0].samples, 150);
    fixture_destroy(test);
}

TEST(a_period_holds_for_software_events)
{
    fixture *test = fixture_create("page-faults", false);
    pk_sampling sampling = every_fault;
    sampling.period = 100;
    pk_sampler *sampler = started(test, sampling);
    take_faults(test, 0, 10000);
    end(sampler);
    assert_in_range(test->samples, 90, 110);
    fixture_destroy(test);
}

/* Nothing is read, so the ring overflows, and in time the queue too. */
TEST(every_sample_arrives_or_is_counted_as_lost_for_its_own_event)
{
    fixture *test = fixture_create("page-faults,major-faults", false);
    pk_sampling sampling = every_fault;
    sampling.stacks = PK_STACKS_DWARF;
    sampling.ring_size = 64 << 10;
    pk_sampler *sampler = started(test, sampling);
    take_faults(test, 0, 20000);
    end(sampler);
    assert_true(test->lost[0] > 0);
    assert_in_range(test->samples + test->lost[0], 20000, 20200);
    assert_in_range(test->lost[1], 0, 10);
    fixture_destroy(test);
}

TEST(the_watermark_moves_while_idle_and_no_record_is_behind_it)
{
    fixture *test = fixture_create("page-faults", false);
    pk_sampler *sampler = started(test, every_fault);
    struct pollfd ready = {pk_sampler_descriptor(sampler), POLLIN, 0};
    for (int round = 0; round < 3; round++) {
        take_faults(test, 0, 100);
        for (uint64_t after = pk_now(CLOCK_MONOTONIC); test->watermark < after;) {
            assert_int_equal(poll(&ready, 1, 60000), 1);
            assert_ok(pk_sampler_read(sampler));
        }
        assert_int_equal(test->faults.rows[0].samples, 100 * (round + 1));
    }
    end(sampler);
    assert_int_equal(test->late, 0);
    fixture_destroy(test);
}

TEST(threads_that_begin_during_the_attach_are_sampled_exactly_once)
{
    for (int round = 0; round < 8; round++) {
        fixture *test = fixture_create("page-faults", true);
        thread_chain threads;
        chain_start(&threads, test);
        usleep(round * 1000);
        pk_sampler *sampler = started(test, every_fault);
        chain_release_and_join(&threads);
        end(sampler);
        assert_int_equal(test->lost[0], 0);
        assert_int_equal(test->faults.count, CHAIN_LENGTH);
        PK_EACH (thread, &test->faults)
            assert_int_equal(thread->samples, CHAIN_FAULTS);
        fixture_destroy(test);
    }
}

TEST(five_hundred_rounds_leak_nothing)
{
    fixture *test = fixture_create("cpu-clock", true);
    pk_sampling sampling = {.offcpu = true, .ring_size = 64 << 10};
    uint32_t resources = count_resources();
    size_t memory = 0;
    for (int round = 0; round < 500; round++) {
        end(started(test, sampling));
        if (round == 50)
            memory = mallinfo2().uordblks;
    }
    assert_int_equal(count_resources(), resources);
    assert_in_range(mallinfo2().uordblks, 0, memory + (8 << 10));
    fixture_destroy(test);
}

TEST(a_failure_leaves_nothing_open)
{
    fixture *test = fixture_create("cpu-clock", false);
    uint32_t resources = count_resources();
    test->id = INT32_MAX;
    pk_sampler *sampler;
    assert_fails_with(pk_sampler_open(&test->events, &every_fault, &test->target, &sampler),
                      "the target has ended");
    assert_int_equal(count_resources(), resources);
    fixture_destroy(test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pause_takes_effect_at_once),
        cmocka_unit_test(a_period_holds_for_software_events),
        cmocka_unit_test(every_sample_arrives_or_is_counted_as_lost_for_its_own_event),
        cmocka_unit_test(the_watermark_moves_while_idle_and_no_record_is_behind_it),
        cmocka_unit_test(threads_that_begin_during_the_attach_are_sampled_exactly_once),
        cmocka_unit_test(five_hundred_rounds_leak_nothing),
        cmocka_unit_test(a_failure_leaves_nothing_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
