#include "unit.h"

#include "perf_data/chunk.h"

/* Writes a record, and joins the pieces of its chunk again. */
static pk_bytes chunk_of(const pk_record *record, uint32_t expected_pieces)
{
    PK_AUTO_VECTOR pk_bytes written = {0};
    assert_true(pk_chunk_write(&written, record, false));
    pk_bytes joined = {0};
    pk_cursor records = pk_cursor_over(written.rows, written.count, 0);
    for (uint32_t left = expected_pieces; left > 0; left--) {
        struct perf_event_header header = pk_perf_read_header(&records);
        assert_int_equal(header.type, PK_PERF_RECORD_EVENT_TYPE);
        assert_int_equal(header.size % 8, 0);
        pk_chunk_piece piece;
        assert_true(pk_chunk_read_piece(
            header.type, pk_cursor_part(&records, header.size - sizeof header), &piece));
        assert_int_equal(piece.kind, record->kind);
        assert_int_equal(piece.continues, left > 1);
        pk_append(&joined, piece.bytes.next, pk_cursor_left(&piece.bytes));
    }
    assert_int_equal(pk_cursor_left(&records), 0);
    return joined;
}

static const void *read_back(pk_batch *batch, uint32_t kind, const void *bytes, size_t size)
{
    pk_cursor cursor = pk_cursor_over(bytes, size, 0);
    return pk_chunk_read(batch, kind, &cursor);
}

/* Recordings are kept for years, so these bytes must never change. */
TEST(the_bytes_of_version_1)
{
    pk_metric_record metric = {
        PK_RECORD_HEADER(pk_metric_record, PK_RECORD_METRIC), "a", NULL, "b", "a", NULL, 0};
    metric.header.time = 300;
    metric.header.tid = 4;
    metric.header.flags = PK_METRIC_COLUMN;
    const uint8_t expected[] = {0xac, 2, 0, 5, 0, 1, 1, 'a', 0, 0, 1, 'b', 0, 2, 0, 0};
    PK_AUTO_VECTOR pk_bytes bytes = chunk_of(&metric.header, 1);
    assert_int_equal(bytes.count, sizeof expected);
    assert_memory_equal(bytes.rows, expected, sizeof expected);
}

TEST(names_come_back_whole_or_not_at_all)
{
    const pk_symbol chain[] = {
        {.name = "inner", .file = "a.c", .line = 7},
        {"outer()", "_Z5outerv", "a.c", 9, PK_BINDING_LOCAL, UINT64_MAX, 64, 2, 5}};
    const pk_named_range ranges[] = {{0x10, 1, 0x1010, 3, PK_ARRAY(chain)}};
    pk_names_record names = {.header = PK_RECORD_HEADER(pk_names_record, PK_RECORD_NAMES),
                             .identity = {.path = "/a\xff",
                                          .inode = 12,
                                          .kind = PK_MODULE_VDSO,
                                          .build_id_size = 32,
                                          .build_id = {1, [31] = 2}},
                             .ranges = PK_ARRAY(ranges)};
    PK_AUTO_VECTOR pk_bytes bytes = chunk_of(&names.header, 1);
    PK_AUTO(pk_batch_clear) pk_batch batch = {0};

    const pk_names_record *read = read_back(&batch, PK_RECORD_NAMES, bytes.rows, bytes.count);
    assert_int_equal(read->header.pid, -1);
    assert_string_equal(read->identity.path, "/a\xff");
    assert_memory_equal(read->identity.build_id, names.identity.build_id, PK_BUILD_ID_MAX);
    const pk_named_range *range = PK_ROW(pk_named_range, read->ranges, 0);
    assert_memory_equal(range, ranges, offsetof(pk_named_range, symbols));
    assert_null(PK_ROW(pk_symbol, range->symbols, 0)->linkage_name);
    const pk_symbol *outer = PK_ROW(pk_symbol, range->symbols, 1);
    assert_string_equal(outer->linkage_name, "_Z5outerv");
    assert_string_equal(outer->file, "a.c");
    assert_memory_equal(&outer->line, &chain[1].line, sizeof *outer - offsetof(pk_symbol, line));

    /* The first release's chunks end before the start lines: their count, and one for each symbol.
     */
    size_t released_size = bytes.count - 1 - PK_COUNT_OF(chain);
    assert_non_null(read_back(&batch, PK_RECORD_NAMES, bytes.rows, released_size));
    for (size_t size = 0; size < bytes.count; size++)
        if (size != released_size)
            assert_null(read_back(&batch, PK_RECORD_NAMES, bytes.rows, size));
}

TEST(a_large_chunk_spans_records)
{
    const uint32_t size = 150000;
    PK_AUTO_FREE uint8_t *image = pk_allocate(size, 1);
    for (uint32_t i = 0; i < size; i++)
        image[i] = i % 251;
    pk_module_record module = {.header = PK_RECORD_HEADER(pk_module_record, PK_RECORD_MODULE),
                               .identity = {.path = "[vdso]"},
                               .image = {image, size, 1},
                               .fd = 3};
    PK_AUTO_VECTOR pk_bytes bytes = chunk_of(&module.header, 3);
    PK_AUTO(pk_batch_clear) pk_batch batch = {0};
    const pk_module_record *read = read_back(&batch, PK_RECORD_MODULE, bytes.rows, bytes.count);
    assert_int_equal(read->fd, -1);
    assert_int_equal(read->image.count, size);
    assert_memory_equal(read->image.rows, image, size);
}

TEST(what_a_later_version_adds_is_skipped)
{
    const uint8_t loss_and_more[] = {0, 0, 0, 0, 0, 3, 9, 1, 2, 3};
    PK_AUTO(pk_batch_clear) pk_batch batch = {0};
    const pk_loss_record *loss =
        read_back(&batch, PK_RECORD_LOSS, loss_and_more, sizeof loss_and_more);
    assert_int_equal(loss->event, 2);
    assert_int_equal(loss->lost, 9);

    pk_cursor unknown = pk_cursor_over(loss_and_more, sizeof loss_and_more, 0);
    assert_null(pk_chunk_read(&batch, 9999, &unknown));
    assert_false(unknown.failed);
}

TEST(a_false_count_claims_no_memory)
{
    const uint8_t command[] = {0, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff, 0x0f};
    PK_AUTO(pk_batch_clear) pk_batch batch = {0};
    assert_null(read_back(&batch, PK_RECORD_COMMAND, command, sizeof command));
    assert_false(pk_batch_is_full(&batch));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_of_version_1),
        cmocka_unit_test(names_come_back_whole_or_not_at_all),
        cmocka_unit_test(a_large_chunk_spans_records),
        cmocka_unit_test(what_a_later_version_adds_is_skipped),
        cmocka_unit_test(a_false_count_claims_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
