#include "unit.h"

#include "base/pool.h"
#include "base/sort.h"
#include "base/system.h"

TEST(vector_keeps_rows_as_it_grows)
{
    PK_AUTO_VECTOR pk_indexes numbers = {0};
    for (uint32_t i = 0; i < 1000; i++)
        pk_push(&numbers, i);
    pk_fill(&numbers, 1002);
    pk_append(&numbers, ((uint32_t[]){7, 8}), 2);

    uint64_t sum = 0;
    PK_EACH_ROW (uint32_t, number, PK_ARRAY_OF(&numbers))
        sum += *number;
    assert_int_equal(numbers.count, 1004);
    assert_int_equal(sum, 999 * 1000 / 2 + 15);
}

TEST(table_numbers_rows_in_order_of_arrival)
{
    PK_AUTO_TABLE PK_TABLE(struct {
        uint64_t key;
        uint32_t hits;
    }) table = {0};
    for (int round = 0; round < 2; round++) {
        for (uint64_t i = 0; i < 100000; i++) {
            uint64_t key = i << 32;
            bool added;
            assert_int_equal(pk_table_intern(&table, &key, &added), i);
            assert_int_equal(added, round == 0);
            pk_table_find(&table, &key)->hits++;
        }
    }
    uint64_t absent = 5;
    assert_null(pk_table_find(&table, &absent));
    PK_EACH (row, &table)
        assert_int_equal(row->hits, 2);
}

TEST(pool_gives_equal_texts_one_pointer)
{
    PK_AUTO(pk_pool_clear) pk_pool pool = {0};
    const char *first = pk_intern(&pool, "main");
    for (int i = 0; i < 5000; i++) {
        PK_AUTO_FREE char *text = pk_format("main%d", i);
        assert_string_equal(pk_intern(&pool, text), text);
    }
    assert_ptr_equal(pk_intern(&pool, "main"), first);
    assert_int_equal(pk_pool_number(&pool, "main0 and more", 5), 1);
    assert_null(pk_intern(&pool, NULL));
}

struct numbered {
    uint32_t arrival;
    uint64_t number;
};

static int by_arrival(const void *a, const void *b)
{
    return PK_COMPARE(((const struct numbered *)a)->arrival, ((const struct numbered *)b)->arrival);
}

static int latest_first(const void *a, const void *b)
{
    return by_arrival(b, a);
}

TEST(sorting_by_number_keeps_ties_in_order_or_compares_them)
{
    PK_AUTO_VECTOR PK_VECTOR(struct numbered) rows = {0};
    for (uint32_t i = 0; i < 5000; i++)
        pk_push(&rows, (struct numbered){i, i % 700 * PK_HASH_FACTOR & ~UINT64_C(0xfffff00)});
    for (int compares = 0; compares < 2; compares++) {
        pk_sort_by_number(&rows, number, compares ? latest_first : NULL);
        uint64_t arrivals = rows.rows[0].arrival;
        for (const struct numbered *row = rows.rows + 1; row < rows.rows + rows.count; row++) {
            assert_true(row[-1].number <= row->number);
            if (row[-1].number == row->number)
                assert_int_equal(by_arrival(row - 1, row), compares ? 1 : -1);
            arrivals += row->arrival;
        }
        assert_int_equal(arrivals, 4999 * 5000 / 2);
    }
}

TEST(cpu_lists_are_parsed_or_refused)
{
    PK_AUTO_VECTOR pk_ids cpus = {0};
    assert_ok(pk_parse_cpus("0-2,8,1", &cpus));
    assert_int_equal(cpus.count, 4);
    assert_memory_equal(cpus.rows, ((int32_t[]){0, 1, 2, 8}), 4 * sizeof(int32_t));
    const char *wrong[] = {"3-1", "a", "1-", "-1", "0-99999999", "1,,2"};
    for (size_t i = 0; i < PK_COUNT_OF(wrong); i++)
        assert_fails_with(pk_parse_cpus(wrong[i], &cpus), "not a list of CPUs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_keeps_rows_as_it_grows),
        cmocka_unit_test(table_numbers_rows_in_order_of_arrival),
        cmocka_unit_test(pool_gives_equal_texts_one_pointer),
        cmocka_unit_test(sorting_by_number_keeps_ties_in_order_or_compares_them),
        cmocka_unit_test(cpu_lists_are_parsed_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
