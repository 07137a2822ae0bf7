#include "unit.h"

#include "base/stable_name.h"

TEST(only_what_differs_between_builds_goes)
{
    static const char *const cases[][2] = {
        {"parse.isra.0", "parse"},
        {"parse.constprop.3.isra.1.cold", "parse"},
        {"parse.part.0.cold.2", "parse"},
        {"parse.llvm.8C2F19D0A1", "parse"},
        {"f(int) [clone .isra.0] [clone .cold]", "f(int)"},
        {"app::run::h0123456789abcdef", "app::run"},
        {"app::run::h0123456789abcdef.llvm.77", "app::run"},
        {"app[5f3a9c0e71d2b4a6]::run::<[u8; 32]>", "app::run::<[u8; 32]>"},
        {"main.part", "main.part"},
        {"main.coldStart", "main.coldStart"},
        {"pkg.part.apply", "pkg.part.apply"},
        {"app::hash", "app::hash"},
        {"", ""},
    };
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    for (size_t i = 0; i < PK_COUNT_OF(cases); i++)
        assert_string_equal(pk_stable_name(cases[i][0], &scratch), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_differs_between_builds_goes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
