#include "perf_event/counter.h"

#include "fixture.h"
#include "perf_event/thread_tracker.h"
#include "unit.h"

#include <poll.h>

enum {
    FIRST_EVENT = 5,
    STRAY_FAULTS = 40 /* the first run through any code takes a few */
};

static pk_counter *started(fixture *test, pk_counting counting)
{
    pk_counter *counter;
    counting.user_only = true;
    assert_ok(pk_counter_open(&test->events, &counting, FIRST_EVENT, &test->target, &counter));
    assert_ok(pk_counter_start(counter));
    return counter;
}

static void end(pk_counter *counter)
{
    assert_ok(pk_counter_stop(counter));
    assert_ok(pk_counter_finish(counter));
}

static uint64_t sum(const fixture *test, uint32_t event, uint32_t flags)
{
    uint64_t total = 0;
    PK_EACH (count, &test->counts)
        total +=
            count->event == FIRST_EVENT + event && count->header.flags == flags ? count->value : 0;
    return total;
}

TEST(a_group_is_read_together_and_pauses_count_nothing)
{
    fixture *test = fixture_create("{page-faults,major-faults,minor-faults}", false);
    pk_counter *counter = started(test, (pk_counting){0});
    take_faults(test, 0, 1000);
    assert_ok(pk_counter_stop(counter));
    take_faults(test, 0, 5000);
    assert_ok(pk_counter_start(counter));
    take_faults(test, 0, 1000);
    end(counter);
    assert_in_range(sum(test, 0, 0), 2000, 2000 + STRAY_FAULTS);
    assert_in_range(sum(test, 1, 0), 0, STRAY_FAULTS);
    assert_in_range(sum(test, 2, 0), 2000, 2000 + STRAY_FAULTS);
    assert_int_equal(test->counts.rows[0].running, test->counts.rows[2].running);
    fixture_destroy(test);
}

TEST(time_on_other_cpus_is_not_taken_for_multiplexing)
{
    fixture *test = fixture_create("page-faults", false);
    pk_counter *counter = started(test, (pk_counting){.scope = PK_PER_CPU});
    take_faults(test, 0, 3000);
    end(counter);
    assert_int_equal(test->counts.count, sysconf(_SC_NPROCESSORS_ONLN));
    PK_EACH (count, &test->counts)
        assert_int_equal(count->enabled, count->running);
    assert_in_range(sum(test, 0, 0), 3000, 3000 + STRAY_FAULTS);
    fixture_destroy(test);
}

TEST(intervals_follow_each_other_and_add_up)
{
    fixture *test = fixture_create("page-faults", false);
    pk_counter *counter = started(test, (pk_counting){.interval = 5 * PK_MILLISECOND});
    struct pollfd ready = {pk_counter_descriptor(counter), POLLIN, 0};
    for (int round = 0; round < 4; round++) {
        take_faults(test, 0, 200);
        assert_int_equal(poll(&ready, 1, 60000), 1);
        assert_ok(pk_counter_read(counter));
    }
    end(counter);
    assert_int_equal(test->counts.count, 6);
    for (uint32_t i = 0; i < 4; i++) {
        assert_in_range(test->counts.rows[i].value, 200, 200 + STRAY_FAULTS);
        assert_int_equal(test->counts.rows[i].end, test->counts.rows[i + 1].begin);
    }
    assert_int_equal(sum(test, 0, PK_COUNT_INTERVAL), sum(test, 0, 0));
    fixture_destroy(test);
}

static void need_exact_counts_of_threads(void)
{
#ifdef __SANITIZE_THREAD__
    print_message("ThreadSanitizer adds threads and faults of its own\n");
    skip();
#endif
    if (!pk_kernel_reports_exit_counts(&(pk_target){.clock = CLOCK_MONOTONIC})) {
        print_message("this kernel does not tell the counts of threads that end\n");
        skip();
    }
}

static void assert_each_thread_has_its_own_count(const fixture *test)
{
    uint32_t threads = 0;
    PK_EACH (count, &test->counts) {
        if (count->header.tid == test->id)
            continue;
        assert_in_range(count->value, CHAIN_FAULTS, 2 * CHAIN_FAULTS - 1);
        assert_non_null(count->comm);
        threads++;
    }
    assert_int_equal(threads, CHAIN_LENGTH);
    assert_int_equal(test->warnings, 0);
}

TEST(threads_that_begin_later_get_counts_of_their_own)
{
    need_exact_counts_of_threads();
    fixture *test = fixture_create("page-faults", true);
    pk_counter *counter = started(test, (pk_counting){.scope = PK_PER_THREAD});
    thread_chain threads;
    chain_start(&threads, test);
    chain_release_and_join(&threads);
    end(counter);
    assert_each_thread_has_its_own_count(test);
    fixture_destroy(test);
}

TEST(threads_that_begin_during_the_attach_are_counted_exactly_once)
{
    need_exact_counts_of_threads();
    for (int round = 0; round < 5; round++) {
        fixture *test = fixture_create("page-faults", true);
        thread_chain threads;
        chain_start(&threads, test);
        usleep(round * 2000);
        pk_counter *counter = started(test, (pk_counting){.scope = PK_PER_THREAD});
        chain_release_and_join(&threads);
        end(counter);
        assert_each_thread_has_its_own_count(test);
        fixture_destroy(test);
    }
}

TEST(five_hundred_rounds_leak_nothing)
{
    fixture *test = fixture_create("task-clock", true);
    uint32_t resources = count_resources();
    for (int round = 0; round < 500; round++)
        end(started(test, (pk_counting){.scope = round % 4, .interval = round % 3 * PK_SECOND}));
    assert_int_equal(count_resources(), resources);
    fixture_destroy(test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_group_is_read_together_and_pauses_count_nothing),
        cmocka_unit_test(time_on_other_cpus_is_not_taken_for_multiplexing),
        cmocka_unit_test(intervals_follow_each_other_and_add_up),
        cmocka_unit_test(threads_that_begin_later_get_counts_of_their_own),
        cmocka_unit_test(threads_that_begin_during_the_attach_are_counted_exactly_once),
        cmocka_unit_test(five_hundred_rounds_leak_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
