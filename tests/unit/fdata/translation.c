#include "translation.h"

#include "unit.h"

#define HASH 1, 2, 3, 4, 5, 6, 7, 8

enum {
    CONTENT_SIZE_AT = 4,
    CONTENT_AT = 20
};

/* clang-format off */
static const uint8_t NOTE[] = {
    5, 0, 0, 0,  0, 0, 0, 0,  1, 0, 0, 0,  'B', 'O', 'L', 'T', 0, 0, 0, 0,
    1,                          /* one hot part */
    0x80, 0x20, HASH, 4, 1,     /* at 0x1000, once of 4 blocks, with one more entry point */
    4, 2, 0x02,                 /* 4 landmarks; 2 did not move, of which the second is a branch */
    0, HASH, 0,                 /* 0 */
    6,                          /* 6 */
    2, 0xb3, 0x01, HASH, 3,     /* 8 was 0x60 */
    4, 0x41,                    /* 12 was a branch at 0x40: a step of -63 */
    8,                          /* the entry point */
    1,                          /* one cold part */
    0xf4, 0x1f, 0, 0x20,        /* at 0x2000, of the first hot part, moved by 0x20 */
    2, 2, 0x02,
    0, HASH, 1,                 /* 0 */
    5,                          /* 5 */
    0, 0, 0, 0,                 /* past the note's content */
};
/* clang-format on */

static const size_t CONTENT_SIZE = sizeof NOTE - CONTENT_AT - 4;

static pk_error *read_note(const uint8_t *bytes, size_t content_size, translation *table)
{
    PK_AUTO_FREE uint8_t *note = pk_allocate(sizeof NOTE, 1);
    memcpy(note, bytes, sizeof NOTE);
    note[CONTENT_SIZE_AT] = (uint8_t)content_size;
    return translation_read(pk_cursor_over(note, sizeof NOTE, 0), table);
}

static void assert_landmark(const translation *table, uint64_t address, uint64_t offset,
                            landmark expected)
{
    const landmark *found = translation_find(table, pk_table_find(&table->parts, &address), offset);
    assert_non_null(found);
    assert_int_equal(found->offset, expected.offset);
    assert_int_equal(found->original, expected.original);
    assert_int_equal(found->is_branch, expected.is_branch);
}

TEST(hot_and_cold_parts_lead_back_to_the_original)
{
    translation table = {0};
    assert_ok(read_note(NOTE, CONTENT_SIZE, &table));
    assert_landmark(&table, 0x1000, 5, (landmark){0, 0, false});
    assert_landmark(&table, 0x1000, 6, (landmark){6, 6, true});
    assert_landmark(&table, 0x1000, 11, (landmark){8, 0x60, false});
    assert_landmark(&table, 0x1000, 99, (landmark){12, 0x40, true});
    assert_landmark(&table, 0x2000, 0, (landmark){0, 0x20, false});
    assert_landmark(&table, 0x2000, 5, (landmark){5, 0x25, true});
    assert_int_equal(table.parts.rows[1].owner, 0x1000);
    translation_clear(&table);
}

TEST(a_table_of_any_other_length_is_refused)
{
    for (size_t size = 0; size < sizeof NOTE; size++) {
        translation table = {0};
        if (size != CONTENT_SIZE)
            assert_fails_with(read_note(NOTE, size, &table), "damaged");
        translation_clear(&table);
    }
}

TEST(no_damaged_byte_leads_outside_the_table)
{
    for (size_t at = CONTENT_AT; at < sizeof NOTE; at++) {
        for (unsigned value = 0; value <= UINT8_MAX; value++) {
            uint8_t damaged[sizeof NOTE];
            memcpy(damaged, NOTE, sizeof NOTE);
            damaged[at] = (uint8_t)value;
            translation table = {0};
            pk_error_destroy(read_note(damaged, CONTENT_SIZE, &table));
            PK_EACH (part, &table.parts)
                assert_true(part->first + part->count <= table.landmarks.count);
            translation_clear(&table);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hot_and_cold_parts_lead_back_to_the_original),
        cmocka_unit_test(a_table_of_any_other_length_is_refused),
        cmocka_unit_test(no_damaged_byte_leads_outside_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
