#include "unit.h"

#include "pipeline/order.h"

enum {
    CPUS = 4,
    ROUNDS = 200,
    ROUND_LENGTH = 1000
};

static void add(struct order *order, uint64_t time, uint32_t serial, size_t size)
{
    pk_record *record = order_add(order, time, size);
    memset(record, 0, size);
    *record = (pk_record){.time = time, .flags = serial};
}

static uint32_t take_in_order(struct order *order, uint64_t limit, pk_record *last)
{
    uint32_t taken = 0;
    for (const pk_record *record; (record = order_take(order, limit)); taken++) {
        assert_true(record->time <= limit);
        assert_true(record->time > last->time ||
                    (record->time == last->time && record->flags > last->flags));
        *last = *record;
    }
    order_reuse(order, order_take_spent(order));
    return taken;
}

TEST(rings_merge_stably_in_bounded_memory)
{
    struct order order = {0};
    unsigned short seed[3] = {1, 2, 3};
    pk_record last = {0};
    uint32_t added = 0;
    uint32_t taken = 0;
    for (uint64_t begin = 0; begin < (uint64_t)ROUNDS * ROUND_LENGTH; begin += ROUND_LENGTH) {
        for (int cpu = 0; cpu < CPUS; cpu++)
            for (uint64_t time = begin; time < begin + ROUND_LENGTH;
                 time += (uint64_t)nrand48(seed) % 40)
                add(&order, time, ++added, sizeof(pk_record) + (size_t)nrand48(seed) % 4000);
        taken += take_in_order(&order, begin + ROUND_LENGTH / 2, &last);
        assert_true(order.bytes < 2 << 20);
    }
    assert_int_equal(taken + take_in_order(&order, UINT64_MAX, &last), added);
    order_deinit(&order);
}

TEST(descending_and_huge_records_are_ordered_too)
{
    struct order order = {0};
    for (uint32_t i = 1; i <= 1000; i++)
        add(&order, 2000 - i, i, i % 100 ? sizeof(pk_record) : 1 << 20);
    assert_int_equal(take_in_order(&order, 1499, &(pk_record){0}), 500);
    order_deinit(&order);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rings_merge_stably_in_bounded_memory),
        cmocka_unit_test(descending_and_huge_records_are_ordered_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
