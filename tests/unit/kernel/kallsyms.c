#include "kallsyms.h"
#include "unit.h"

#define TEXT 0xffffffff81000000
#define MODULES 0xffffffffc0000000

static const char LIST[] = "0000000000000000 A fixed_percpu_data\n"
                           "ffffffff81000000 T startup\n"
                           "ffffffff81000000 T _text\n"
                           "ffffffff81000100 t helper\n"
                           "ffffffff81000100 t __helper_alias\n"
                           "ffffffff81000200 T _etext\n"
                           "ffffffff81000300 D data\n"
                           "ffffffffc0002080 t later\t[ext4]\n"
                           "ffffffffc0002000 T earlier\t[ext4]\n"
                           "ffffffffc0000000 t only\t[loop]\n";

static const char *name_at(const kallsyms *list, const char *module, uint64_t address)
{
    pk_symbol symbol;
    return kallsyms_find(list, module, address, &symbol) ? symbol.name : "";
}

static FILE *open_text(const char *text)
{
    return fmemopen((void *)text, strlen(text), "r");
}

TEST(reads_only_as_far_as_it_must)
{
    PK_AUTO_FCLOSE FILE *file = open_text(LIST);
    PK_AUTO(kallsyms_clear) kallsyms list = {0};
    kallsyms_read(&list, file, 0xff);
    assert_int_equal(list.lines, 4);
    assert_string_equal(name_at(&list, NULL, TEXT + 0xff), "startup");
    kallsyms_read(&list, file, 0x100);
    assert_string_equal(name_at(&list, NULL, TEXT + 0x1ff), "helper");
}

TEST(names_nothing_outside_functions)
{
    PK_AUTO_FCLOSE FILE *file = open_text(LIST);
    PK_AUTO(kallsyms_clear) kallsyms list = {0};
    kallsyms_read(&list, file, UINT64_MAX);
    assert_string_equal(name_at(&list, NULL, TEXT - 1), "");
    assert_string_equal(name_at(&list, NULL, TEXT + 0x200), "");
    assert_string_equal(name_at(&list, NULL, TEXT + 0x300), "");
}

TEST(keeps_modules_apart)
{
    PK_AUTO_FCLOSE FILE *file = open_text(LIST);
    PK_AUTO(kallsyms_clear) kallsyms list = {0};
    kallsyms_read(&list, file, UINT64_MAX);
    assert_string_equal(name_at(&list, "ext4", MODULES + 0x207f), "earlier");
    assert_string_equal(name_at(&list, "ext4", MODULES + 0x2080), "later");
    assert_string_equal(name_at(&list, "loop", MODULES + 8), "only");
    assert_string_equal(name_at(&list, "ext4", MODULES + 8), "");
    assert_string_equal(name_at(&list, "loop", MODULES + 0x1fff), "");
}

TEST(stops_when_addresses_are_hidden)
{
    PK_AUTO_FCLOSE FILE *file = open_text("0000000000000000 T _text\n0000000000000000 t f\n");
    PK_AUTO(kallsyms_clear) kallsyms list = {0};
    kallsyms_read(&list, file, UINT64_MAX);
    assert_true(list.hidden);
    assert_int_equal(list.lines, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_only_as_far_as_it_must),
        cmocka_unit_test(names_nothing_outside_functions),
        cmocka_unit_test(keeps_modules_apart),
        cmocka_unit_test(stops_when_addresses_are_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
