#include "elf/demangle.h"
#include "unit.h"

static void expect(const char *mangled, const char *plain)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    assert_string_equal(pk_demangle(mangled, &scratch), plain);
}

TEST(tells_the_languages_apart)
{
    expect("_ZN2ns3addEii", "ns::add(int, int)");
    expect("_ZN2ns3addEii.cold", "ns::add(int, int) [clone .cold]");
    expect("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    expect("_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write");
    expect("_RINvCs1234_4demo1fAhj20_EB2_", "demo::f::<[u8; 32]>");
    expect("_D4demo3addFiiZi", "demo.add(int, int)");
}

TEST(leaves_other_names_alone)
{
    const char *names[] = {"", "main", "i", "_Z", "_Rubbish", "_DYNAMIC", "main.(*T).run", "_RB_"};
    for (size_t i = 0; i < PK_COUNT_OF(names); i++)
        expect(names[i], names[i]);
}

TEST(takes_names_longer_than_the_stack_could)
{
    PK_AUTO_VECTOR pk_scratch mangled = {0};
    PK_AUTO_VECTOR pk_scratch plain = {0};
    pk_text_append(&mangled, "_Z200000f%0199999dv", 0);
    expect(mangled.rows, pk_text_append(&plain, "f%0199999d()", 0));
}

TEST(gives_up_on_a_name_that_doubles_at_every_step)
{
    PK_AUTO_VECTOR pk_scratch mangled = {0};
    pk_text_append(&mangled, "_Z1f1AIiiE");
    for (const char *previous = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *previous; previous++)
        pk_text_append(&mangled, "S_IS%c_S%c_E", *previous, *previous);
    expect(mangled.rows, mangled.rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_the_languages_apart),
        cmocka_unit_test(leaves_other_names_alone),
        cmocka_unit_test(takes_names_longer_than_the_stack_could),
        cmocka_unit_test(gives_up_on_a_name_that_doubles_at_every_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
