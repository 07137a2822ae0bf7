#include "unit.h"

#include "pipeline/conveyor.h"

enum {
    RECORD_SIZE = 1024,
    ROUND_LENGTH = 500,
    MANY = 40000 /* records: far more than the loads hold */
};

/* CMocka's checks cannot fail on another thread, so faults are counted. */
struct receiver {
    pthread_t sender;
    uint64_t received;
    uint64_t faults;
    bool ran_apart;
};

static void receive(void *context, pk_array records)
{
    struct receiver *receiver = context;
    receiver->ran_apart |= !pthread_equal(pthread_self(), receiver->sender);
    for (uint32_t i = 0; i < records.count; i++) {
        const pk_record *record = pk_batch_record(records, i);
        receiver->faults += record->time != receiver->received++ ||
                            ((const uint8_t *)record)[RECORD_SIZE - 1] != (uint8_t)record->time;
    }
}

static void send_records(struct conveyor *conveyor, uint64_t first, uint64_t end)
{
    for (uint64_t time = first; time < end; time++) {
        pk_record *record = order_add(conveyor->order, time, RECORD_SIZE);
        memset(record, (uint8_t)time, RECORD_SIZE);
        record->time = time;
        if (time % ROUND_LENGTH == 0 || time == end - 1)
            conveyor_release(conveyor, time, 0);
    }
}

/* Whether a second thread took part. */
static bool carry(bool may_overlap, uint64_t count)
{
    struct order order = {0};
    struct receiver receiver = {.sender = pthread_self()};
    struct conveyor conveyor = {
        .order = &order, .apply = receive, .context = &receiver, .may_overlap = may_overlap};
    send_records(&conveyor, 0, count);
    if (may_overlap)
        conveyor_drain(&conveyor);
    assert_int_equal(receiver.received, count);
    for (uint64_t round = 1; round <= 2; round++) {
        send_records(&conveyor, round * count, (round + 1) * count);
        conveyor_stop(&conveyor);
        assert_int_equal(receiver.received, (round + 1) * count);
    }
    assert_int_equal(receiver.faults, 0);
    order_deinit(&order);
    return receiver.ran_apart;
}

TEST(much_work_goes_whole_and_in_order_to_a_second_thread)
{
    assert_true(carry(true, MANY));
}

TEST(little_work_starts_no_thread)
{
    assert_false(carry(true, 10));
}

TEST(without_overlap_records_are_applied_as_they_are_released)
{
    assert_false(carry(false, MANY));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(much_work_goes_whole_and_in_order_to_a_second_thread),
        cmocka_unit_test(little_work_starts_no_thread),
        cmocka_unit_test(without_overlap_records_are_applied_as_they_are_released),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
