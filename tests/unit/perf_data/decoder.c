#include "unit.h"

#include "perf_data/decoder.h"

#define BASIC (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define THREAD (UINT64_C(8) << 32 | 7) /* pid 7, tid 8 */
#define KERNEL_IP UINT64_C(0xffffffff81000010)
#define WORDS(...) (pk_array) PK_ARRAY(((const uint64_t[]){__VA_ARGS__}))

typedef struct fixture {
    pk_perf_decoder decoder;
    uint8_t bytes[2048]; /* a record starts at the second, so it is never aligned */
    size_t size;
} fixture;

static void release(fixture *test)
{
    pk_perf_decoder_clear(&test->decoder);
}

#define FIXTURE(name, ...)                                                     \
    PK_AUTO(release) fixture name = {.decoder = {.wants = PK_WANTS_BRANCHES}}; \
    pk_perf_add_stream(&(name).decoder, &(struct perf_event_attr){__VA_ARGS__}, 5)

static void put(fixture *test, const void *bytes, size_t size)
{
    memcpy(test->bytes + 1 + test->size, bytes, size);
    test->size += size;
}

static void begin(fixture *test, uint32_t type, uint16_t misc, pk_array words)
{
    test->size = 0;
    put(test, &(struct perf_event_header){type, misc, 0}, sizeof(struct perf_event_header));
    put(test, words.rows, (size_t)words.count * words.stride);
}

static pk_error *try_decode(fixture *test, size_t size)
{
    pk_batch_reset(&test->decoder.batch);
    return pk_perf_decode(&test->decoder, pk_cursor_over(test->bytes + 1, size, 0x40), NULL);
}

/* The first result, or NULL. */
static const void *decode(fixture *test)
{
    assert_ok(try_decode(test, test->size));
    return test->decoder.batch.records.count ? test->decoder.batch.records.rows[0] : NULL;
}

static const pk_raw_sample_record *sample(fixture *test, uint16_t misc, pk_array words)
{
    begin(test, PERF_RECORD_SAMPLE, misc, words);
    return decode(test);
}

static const pk_mapping_record *mapping(fixture *test, uint16_t misc, const char *path,
                                        pk_array place)
{
    begin(test, PERF_RECORD_MMAP, misc, WORDS(THREAD));
    put(test, place.rows, (size_t)place.count * place.stride);
    put(test, path, strlen(path) + 1);
    return decode(test);
}

static void assert_words(pk_array actual, pk_array expected)
{
    assert_int_equal(actual.count, expected.count);
    assert_int_equal((uintptr_t)actual.rows % sizeof(uint64_t), 0);
    assert_memory_equal(actual.rows, expected.rows, expected.count * sizeof(uint64_t));
}

TEST(reads_every_field_and_refuses_every_shorter_record)
{
    FIXTURE(test, .sample_type = (PERF_SAMPLE_CODE_PAGE_SIZE << 1) - 1,
            .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PK_PERF_FORMAT_LOST,
            .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | PK_PERF_SAMPLE_BRANCH_COUNTERS,
            .sample_regs_user = 0x81, .sample_regs_intr = 1);
    begin(&test, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
          WORDS(1, KERNEL_IP, THREAD, 1000, 0xda7a, 1, 1, 3, 250));
    const pk_array parts[] = {
        WORDS(9, 9, 9),
        WORDS(5, PERF_CONTEXT_KERNEL, KERNEL_IP, PERF_CONTEXT_USER, 0x10, 0x20),
        WORDS(UINT64_C(0x64636261) << 32 | 4),
        WORDS(2, 0, 0x100, 0x200, 12 << 4 | 1, 0, 0, 0, 0, 0),
        WORDS(PERF_SAMPLE_REGS_ABI_32, 0xaa, 0xbb),
        WORDS(16, 0x51, 0x52, 8),
        WORDS(1, 2, 3, PERF_SAMPLE_REGS_ABI_64, 4, 5, 6, 7, 8, 8, 0),
    };
    for (size_t i = 0; i < PK_COUNT_OF(parts); i++)
        put(&test, parts[i].rows, parts[i].count * sizeof(uint64_t));

    const pk_raw_sample_record *result = decode(&test);
    assert_int_equal(result->header.pid, 7);
    assert_int_equal(result->header.tid, 8);
    assert_int_equal(result->header.cpu, 3);
    assert_int_equal(result->header.time, 1000);
    assert_int_equal(result->header.flags, PK_SAMPLE_32_BIT | PK_SAMPLE_HAS_DATA_ADDRESS);
    assert_int_equal(result->event, 5);
    assert_int_equal(result->weight, 250);
    assert_int_equal(result->data_address, 0xda7a);
    assert_words(result->kernel_stack, WORDS(KERNEL_IP));
    assert_words(result->user_stack, WORDS(0x10, 0x20));
    assert_words(result->registers, WORDS(0xaa, 0xbb));
    assert_int_equal(result->stack_copy.count, 8);
    assert_int_equal(pk_perf_word(result->stack_copy, 0), 0x51);
    assert_memory_equal(result->payload.rows, "abcd", 4);
    assert_int_equal(result->branches.count, 1);
    assert_memory_equal(result->branches.rows,
                        &((pk_taken_branch){0x100, 0x200, PK_BRANCH_MISPREDICTED, 12}),
                        sizeof(pk_taken_branch));

    for (size_t size = sizeof(struct perf_event_header); size < test.size; size++) {
        assert_fails_with(try_decode(&test, size), "offset 0x40");
        assert_int_equal(test.decoder.batch.records.count, 0);
    }
}

TEST(refuses_a_count_that_overflows)
{
    FIXTURE(test, .sample_type = PERF_SAMPLE_CALLCHAIN);
    begin(&test, PERF_RECORD_SAMPLE, 0, WORDS((UINT64_C(1) << 61) + 1, 0x10));
    assert_fails_with(try_decode(&test, test.size), "too short");
}

TEST(the_sampled_address_is_always_the_leaf)
{
    FIXTURE(test, .sample_type = BASIC | PERF_SAMPLE_CALLCHAIN, .sample_period = 9);
    const pk_raw_sample_record *result =
        sample(&test, PERF_RECORD_MISC_USER, WORDS(0x10, THREAD, 1, 0));
    assert_words(result->user_stack, WORDS(0x10));
    assert_int_equal(result->weight, 9);

    result = sample(&test, PERF_RECORD_MISC_KERNEL,
                    WORDS(KERNEL_IP, THREAD, 1, 2, PERF_CONTEXT_USER, 0x20));
    assert_words(result->kernel_stack, WORDS(KERNEL_IP));
    assert_words(result->user_stack, WORDS(0x20));

    test.decoder.streams.rows->attr.precise_ip = 2;
    result = sample(
        &test, PERF_RECORD_MISC_USER,
        WORDS(0x10, THREAD, 1, 5, PERF_CONTEXT_KERNEL, KERNEL_IP, PERF_CONTEXT_USER, 0x14, 0x20));
    assert_int_equal(result->kernel_stack.count, 0);
    assert_words(result->user_stack, WORDS(0x10, 0x20));
}

TEST(marks_chains_that_are_cut_or_joined)
{
    FIXTURE(test, .sample_type = BASIC | PERF_SAMPLE_CALLCHAIN, .sample_max_stack = 3);
    const pk_raw_sample_record *result =
        sample(&test, PERF_RECORD_MISC_USER, WORDS(1, THREAD, 1, 4, PERF_CONTEXT_USER, 1, 2, 3));
    assert_int_equal(result->truncation, PK_TRUNCATED_DEPTH);
    result = sample(&test, PERF_RECORD_MISC_USER,
                    WORDS(1, THREAD, 1, 4, PERF_CONTEXT_USER, 1, PERF_CONTEXT_USER, 2));
    assert_int_equal(result->truncation, PK_STACK_WHOLE);
    assert_int_equal(result->header.flags, PK_SAMPLE_JOINED);
    assert_words(result->user_stack, WORDS(1, 2));
}

TEST(registers_tell_whether_the_writer_has_unwound)
{
    FIXTURE(test,
            .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
                           PERF_SAMPLE_STACK_USER,
            .sample_regs_user = 1);
    const pk_raw_sample_record *result =
        sample(&test, PERF_RECORD_MISC_USER,
               WORDS(0x10, 3, PERF_CONTEXT_USER, 0x10, 0x20, PERF_SAMPLE_REGS_ABI_64, 0xaa, 0));
    assert_words(result->registers, WORDS(0xaa));
    assert_words(result->user_stack, WORDS(0x10, 0x20));

    result = sample(&test, PERF_RECORD_MISC_USER,
                    WORDS(0x10, 3, PERF_CONTEXT_USER, 0x10, 0x20, PERF_SAMPLE_REGS_ABI_NONE, 0));
    assert_int_equal(result->registers.count, 0);
    assert_words(result->user_stack, WORDS(0x10, 0x21));
}

TEST(a_call_stack_of_branches_is_a_stack)
{
    FIXTURE(test, .sample_type = BASIC | PERF_SAMPLE_BRANCH_STACK,
            .branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK);
    const pk_raw_sample_record *result = sample(
        &test, PERF_RECORD_MISC_USER, WORDS(0x310, THREAD, 1, 2, 0x210, 0x300, 0, 0x110, 0x200, 0));
    assert_words(result->user_stack, WORDS(0x310, 0x211, 0x111));
    assert_int_equal(result->branches.count, 0);
}

TEST(group_members_weigh_their_increase)
{
    FIXTURE(test, .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_READ,
            .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID);
    pk_perf_add_id(&test.decoder, 0, 100);
    pk_perf_add_id(&test.decoder,
                   pk_perf_add_stream(&test.decoder, &(struct perf_event_attr){0}, 6), 101);
    sample(&test, 0, WORDS(100, 2, 10, 100, 30, 101));
    assert_int_equal(test.decoder.batch.records.count, 2);

    const pk_raw_sample_record *result = sample(&test, 0, WORDS(100, 2, 10, 100, 37, 101));
    assert_int_equal(test.decoder.batch.records.count, 1);
    assert_int_equal(result->event, 6);
    assert_int_equal(result->weight, 7);

    assert_null(sample(&test, 0, WORDS(999, 0)));
    assert_int_equal(test.decoder.stray_samples, 1);
}

TEST(tells_the_kinds_of_module_apart)
{
    FIXTURE(test, .sample_type = BASIC);
    const pk_array place = WORDS(0x1000, 0x1000, 0);
    const pk_mapping_record *result = mapping(&test, PERF_RECORD_MISC_USER, "/a (deleted)", place);
    assert_string_equal(result->identity.path, "/a");
    assert_int_equal(result->identity.kind, PK_MODULE_FILE);
    assert_int_equal(
        mapping(&test, PERF_RECORD_MISC_USER, "/memfd:jit (deleted)", place)->identity.kind,
        PK_MODULE_ANONYMOUS);
    assert_int_equal(mapping(&test, PERF_RECORD_MISC_USER, "[vdso]", place)->identity.kind,
                     PK_MODULE_VDSO);
    assert_int_equal(mapping(&test, PERF_RECORD_MISC_KERNEL, "[ext4]", place)->identity.kind,
                     PK_MODULE_KERNEL_MODULE);
    assert_null(mapping(&test, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA, "/a", place));

    result =
        mapping(&test, PERF_RECORD_MISC_KERNEL, "[kernel.kallsyms]_text", WORDS(0, 0x9000, 0x8000));
    assert_string_equal(result->identity.path, PK_PERF_KERNEL_PATH);
    assert_int_equal(result->header.pid, -1);
    assert_int_equal(result->start, 0x8000);
    assert_int_equal(result->length, 0x1000);
    assert_int_equal(result->offset, 0);
}

TEST(a_stray_flag_does_not_make_an_inode_a_build_id)
{
    FIXTURE(test, .sample_type = BASIC);
    const uint16_t misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID;
    begin(&test, PERF_RECORD_MMAP2, misc, WORDS(THREAD, 0x1000, 0x1000, 0, 8, 77, 99, 0, '/'));
    const pk_mapping_record *result = decode(&test);
    assert_int_equal(result->identity.build_id_size, 0);
    assert_int_equal(result->identity.inode, 77);
    assert_int_equal(result->identity.inode_generation, 99);

    begin(&test, PERF_RECORD_MMAP2, misc, WORDS(THREAD, 0x1000, 0x1000, 0, 8, 77, 0, 0, '/'));
    result = decode(&test);
    assert_int_equal(result->identity.build_id_size, 8);
    assert_int_equal(result->identity.build_id[4], 77);
    assert_int_equal(result->identity.inode, 0);
}

TEST(trailers_give_time_thread_and_event)
{
    FIXTURE(test, .sample_type = BASIC | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
            .sample_id_all = 1);
    struct perf_event_attr other = {.sample_type = BASIC | PERF_SAMPLE_IDENTIFIER,
                                    .sample_id_all = 1};
    pk_perf_add_id(&test.decoder, pk_perf_add_stream(&test.decoder, &other, 6), 101);

    begin(&test, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT, WORDS(THREAD, 50, 2, 0));
    const pk_record *change = decode(&test);
    assert_int_equal(change->flags, PK_SWITCH_OUT);
    assert_int_equal(change->tid, 8);
    assert_int_equal(change->cpu, 2);

    begin(&test, PERF_RECORD_LOST_SAMPLES, 0, WORDS(4, THREAD, 60, 101));
    const pk_loss_record *loss = decode(&test);
    assert_int_equal(loss->header.time, 60);
    assert_int_equal(loss->event, 6);
    assert_int_equal(loss->lost, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_field_and_refuses_every_shorter_record),
        cmocka_unit_test(refuses_a_count_that_overflows),
        cmocka_unit_test(the_sampled_address_is_always_the_leaf),
        cmocka_unit_test(marks_chains_that_are_cut_or_joined),
        cmocka_unit_test(registers_tell_whether_the_writer_has_unwound),
        cmocka_unit_test(a_call_stack_of_branches_is_a_stack),
        cmocka_unit_test(group_members_weigh_their_increase),
        cmocka_unit_test(tells_the_kinds_of_module_apart),
        cmocka_unit_test(a_stray_flag_does_not_make_an_inode_a_build_id),
        cmocka_unit_test(trailers_give_time_thread_and_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
