#include "unit.h"

#include "base/cursor.h"

static const uint8_t bytes[] = {1, 2, 0, 0, 0, 'h', 'i', 0, 9};

TEST(reads_unaligned_fields)
{
    pk_cursor cursor = pk_cursor_over(bytes, sizeof bytes, 0x100);
    assert_int_equal(pk_cursor_u8(&cursor), 1);
    assert_int_equal(pk_cursor_u32(&cursor), 2);
    assert_string_equal(pk_cursor_text(&cursor), "hi");
    assert_int_equal(pk_cursor_offset(&cursor), 0x108);
    assert_ok(pk_cursor_check(&cursor, "a record"));
}

TEST(a_failure_sticks_and_tells_its_offset)
{
    pk_cursor cursor = pk_cursor_over(bytes, sizeof bytes, 0x100);
    pk_cursor_bytes(&cursor, 5);
    assert_int_equal(pk_cursor_u64(&cursor), 0);
    assert_int_equal(pk_cursor_u8(&cursor), 0);
    assert_true(pk_cursor_part(&cursor, 1).failed);
    assert_fails_with(pk_cursor_check(&cursor, "a record"), "offset 0x105: a record");
}

TEST(huge_counts_and_unended_texts_fail)
{
    pk_cursor cursor = pk_cursor_over(bytes, sizeof bytes, 0);
    assert_null(pk_cursor_rows(&cursor, UINT64_C(1) << 61, 8));
    cursor = pk_cursor_over(bytes + 5, 2, 0);
    assert_string_equal(pk_cursor_text(&cursor), "");
    assert_true(cursor.failed);
}

TEST(reads_leb128)
{
    const uint8_t numbers[32] = {0xe5, 0x8e, 0x26, 0xc0, 0xbb, 0x78, 0x80};
    pk_cursor cursor = pk_cursor_over(numbers, 7, 0);
    assert_int_equal(pk_cursor_uleb128(&cursor), 624485);
    assert_int_equal(pk_cursor_sleb128(&cursor), -123456);
    assert_int_equal(pk_cursor_uleb128(&cursor), 0);
    assert_true(cursor.failed);
}

TEST(a_zeroed_cursor_is_empty)
{
    pk_cursor cursor = {0};
    pk_cursor_bytes(&cursor, 0);
    assert_false(cursor.failed);
    assert_int_equal(pk_cursor_u32(&cursor), 0);
    assert_true(cursor.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_leb128),
        cmocka_unit_test(reads_unaligned_fields),
        cmocka_unit_test(a_failure_sticks_and_tells_its_offset),
        cmocka_unit_test(huge_counts_and_unended_texts_fail),
        cmocka_unit_test(a_zeroed_cursor_is_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
