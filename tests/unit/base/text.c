#include "unit.h"

#include "base/text.h"

TEST(invalid_utf8_is_escaped)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    const char *valid = "gr\xc3\xbcn\n";
    assert_ptr_equal(pk_text_utf8(valid, &scratch), valid);
    assert_string_equal(pk_text_utf8("a\xff;\xc3", &scratch), "a\\xff;\\xc3");
    assert_string_equal(pk_text_utf8("\xed\xa0\x80", &scratch), "\\xed\\xa0\\x80");
    assert_string_equal(pk_text_utf8("\xc0\xaf", &scratch), "\\xc0\\xaf");
    assert_string_equal(pk_text_utf8("\xf4\x90\x80\x80", &scratch), "\\xf4\\x90\\x80\\x80");
}

TEST(terminal_controls_are_escaped)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    assert_string_equal(pk_text_printable("\033[2Jx\n", &scratch), "\\x1b[2Jx\\x0a");
    assert_string_equal(pk_text_printable("\xc2\x9bx", &scratch), "\\xc2\\x9bx");
}

TEST(wide_characters_take_two_columns)
{
    const char *text = "a\xe6\xbc\xa2z";
    assert_int_equal(pk_text_width(text), 4);
    assert_int_equal(pk_text_fitting(text, 2), 1);
    assert_int_equal(pk_text_fitting(text, 3), 4);
}

static const char *nearest_to(const char *wanted)
{
    const char *names[] = {"frequency", "period", "events", "text", "json"};
    pk_nearest nearest = {.wanted = wanted};
    for (size_t i = 0; i < PK_COUNT_OF(names); i++)
        pk_nearest_offer(&nearest, names[i]);
    return nearest.best;
}

TEST(misspellings_find_their_name)
{
    assert_string_equal(nearest_to("frequncy"), "frequency");
    assert_string_equal(nearest_to("freq"), "frequency");
    assert_string_equal(nearest_to("jsno"), "json");
    assert_null(nearest_to("colour"));
}

TEST(numbers_read_easily)
{
    assert_string_equal(pk_grouped(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(pk_grouped(100).text, "100");
    assert_string_equal(pk_duration(1234e6).text, "1.23 s");
    assert_string_equal(pk_byte_size(32768).text, "32 KiB");
    assert_string_equal(pk_hex((const uint8_t[]){0x0a, 0xff}, 2).text, "0aff");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(invalid_utf8_is_escaped),
        cmocka_unit_test(terminal_controls_are_escaped),
        cmocka_unit_test(wide_characters_take_two_columns),
        cmocka_unit_test(misspellings_find_their_name),
        cmocka_unit_test(numbers_read_easily),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
