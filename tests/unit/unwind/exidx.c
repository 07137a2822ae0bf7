/* The instructions of .ARM.exidx, also those that compilers seldom write. */
#include "unit.h"

#include "exidx.h"

static struct rule rule;

#define RUNS(bytes) exidx_run(pk_cursor_over(bytes, sizeof(bytes) - 1, 0), &rule)

TEST(finds_the_slots_of_what_is_popped)
{
    assert_true(RUNS("\x02\xaf\xb1\x0c\xb0\x3f")); /* 12 bytes; r4 to r11, lr; r2, r3; finish */
    assert_int_equal(rule.cfa_offset, 12 + 36 + 8);
    assert_int_equal(rule.return_offset, -12);
    assert_int_equal(rule.fp_offset, -16);
    assert_int_equal(rule.thumb_fp_slot, -8);
    assert_int_equal(rule.flags, RULE_FROM_EXIDX | RULE_FP_SAVED);

    assert_true(RUNS("\x8c\x00")); /* lr, pc */
    assert_int_equal(rule.return_offset, -4);
    assert_true(RUNS("\xb0"));
    assert_int_equal(rule.flags, RULE_FROM_EXIDX | RULE_RETURN_IN_LR);
}

TEST(counts_from_either_frame_pointer)
{
    assert_true(RUNS("\x97\x42\xab")); /* r7 - 12; r4 to r7, lr */
    assert_int_equal(rule.cfa_offset, 8);
    assert_int_equal(rule.flags, RULE_FROM_EXIDX | RULE_FROM_THUMB_FP);
    assert_true(RUNS("\x9b\x40\x84\x80")); /* r11 - 4; r11, lr */
    assert_int_equal(rule.cfa_offset, 4);
    assert_int_equal(rule.flags, RULE_FROM_EXIDX | RULE_FROM_FP | RULE_FP_SAVED);
}

TEST(skips_large_frames_and_vectors)
{
    assert_true(RUNS("\xb2\x81\x01"));
    assert_int_equal(rule.cfa_offset, 0x204 + 129 * 4);
    assert_true(RUNS("\xc9\x83\xc8\x01\xd2"));
    assert_int_equal(rule.cfa_offset, (4 + 2 + 3) * 8);
    assert_true(RUNS("\xb3\x81\xb8"));
    assert_int_equal(rule.cfa_offset, 20 + 12);
}

TEST(gives_no_rule_for_what_it_cannot_follow)
{
    assert_false(RUNS("\x80\x00"));                 /* refuses to unwind */
    assert_false(RUNS("\x84"));                     /* cut short */
    assert_false(RUNS("\xb1\x10"));                 /* spare */
    assert_false(RUNS("\xff"));                     /* spare */
    assert_false(RUNS("\x94\xa8"));                 /* counts from r4 */
    assert_false(RUNS("\xab\x97"));                 /* changes its base after a pop */
    assert_false(RUNS("\x86\x00"));                 /* pops the stack pointer */
    assert_false(RUNS("\xb2\xff\xff\xff\xff\x07")); /* larger than the address space */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_slots_of_what_is_popped),
        cmocka_unit_test(counts_from_either_frame_pointer),
        cmocka_unit_test(skips_large_frames_and_vectors),
        cmocka_unit_test(gives_no_rule_for_what_it_cannot_follow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
