#include "geometry.h"
#include "ranges.h"
#include "unit.h"

#define HEADER "cmd: ./a\n1 line of an argument\nevents: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\n"

/* A loop of ten turns that calls out of its file and holds a `rep`, then a signal handler. */
#define BODY                                                                                   \
    "ob=/a\nfn=loop\n0x10 1 0 0 1\n0x12 10 0 10\ncob=/b\ncfn=far\ncalls=10 0x50 \n0x12 99 9\n" \
    "0x17 40\njcnd=30/40 0x17 \n0x17 \n0x19 10\njcnd=9/10 0x12 \n0x19 \n0x1b 1 1\n"            \
    "fn=handler\n0x1c 2\ncfn=loop\ncalls=0 0x10 \n0x1c 5\nob=???\nfn=stub\n0x9000 3\n"

static uint64_t bias_of(void *context, const char *path)
{
    (void)context;
    return strcmp(path, "/a") == 0 ? 0x1000 : 0x2000;
}

static pk_error *read_text(const char *text, profile *sum)
{
    PK_AUTO_FCLOSE FILE *dump = fmemopen((char *)text, strlen(text), "r");
    return dump_read(dump, (biases){bias_of, NULL}, sum);
}

static uint64_t executed(profile *sum, uint64_t address)
{
    return pk_table_put(&sum->instructions, &address, NULL)->costs[COST_EXECUTED];
}

static uint64_t taken(profile *sum, uint64_t from, uint64_t to)
{
    struct branch_ends ends = {from, to};
    return pk_table_put(&sum->branches, &ends, NULL)->count;
}

TEST(dumps_add_up_by_runtime_address)
{
    PK_AUTO(profile_clear) profile sum = {0};
    for (int dump = 0; dump < 2; dump++)
        assert_ok(read_text(HEADER BODY "totals: 67 1 10 1\n", &sum));
    assert_int_equal(sum.branches.count, 2);
    assert_int_equal(executed(&sum, 0x1012), 20);
    assert_int_equal(executed(&sum, 0x9000), 6);
    assert_int_equal(taken(&sum, 0x1012, 0x2050), 20);
    assert_int_equal(taken(&sum, 0x1019, 0x1012), 18);
}

TEST(ranges_run_through_calls_and_end_with_their_function)
{
    PK_AUTO(profile_clear) profile sum = {0};
    assert_ok(read_text(HEADER BODY "totals: 67 1 10 1\n", &sum));
    PK_AUTO_VECTOR ranges derived = {0};
    ranges_derive(&sum, &derived);
    const branch expected[] = {
        {{0x1010, 0x1012}, 1}, {{0x1012, 0x1019}, 10}, {{0x1019, 0x101b}, 1}};
    assert_int_equal(derived.count, PK_COUNT_OF(expected));
    assert_memory_equal(derived.rows, expected, sizeof expected);
}

TEST(damaged_dumps_are_refused)
{
    PK_AUTO(profile_clear) profile sum = {0};
    assert_fails_with(read_text(HEADER BODY, &sum), "cut off");
    assert_fails_with(read_text(HEADER BODY "totals: 68 1 10 1\n", &sum), "do not add up");
    assert_fails_with(read_text(HEADER "0x10 1 x\n", &sum), "line 4");
    assert_fails_with(read_text(HEADER "jump=1\n", &sum), "line 4");
    assert_fails_with(read_text(HEADER "jcnd=10 9 0x12\n", &sum), "line 4");
    assert_fails_with(read_text(HEADER "calls=1 0x10\nfn=other\n", &sum), "line 5");
    assert_fails_with(read_text("events: Ir\n0x10 1\n", &sum), "lacks the line");
}

TEST(caches_must_be_ones_that_callgrind_can_simulate)
{
    geometry cache;
    assert_ok(geometry_parse(CACHE_L1D, "48K,12,64", &cache));
    assert_true(cache.size == 49152 && cache.ways == 12 && cache.line == 64);
    assert_fails_with(geometry_parse(CACHE_L2, "3M,16,64", &cache), "3145728,24,64");
    static const char *const unsound[] = {"",         "32K",        "32K,0,64",  "32K,8,48",
                                          "1K,32,64", "32K,8,64,1", "9999M,8,64"};
    for (size_t i = 0; i < PK_COUNT_OF(unsound); i++)
        assert_fails_with(geometry_parse(CACHE_L2, unsound[i], &cache), "SIZE,WAYS,LINE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dumps_add_up_by_runtime_address),
        cmocka_unit_test(ranges_run_through_calls_and_end_with_their_function),
        cmocka_unit_test(damaged_dumps_are_refused),
        cmocka_unit_test(caches_must_be_ones_that_callgrind_can_simulate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
