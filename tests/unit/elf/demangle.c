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
    expect("__work_MOD_spin.constprop.0", "work::spin.constprop.0");
}

TEST(takes_the_number_from_an_ocaml_function_that_has_a_name)
{
    expect("camlWork__spin_81", "Work.spin");
    expect("camlWork.spin_81", "Work.spin");
    expect("camlStdlib__List__rev_append_32_101", "Stdlib.List.rev_append_32");
    expect("camlStdlib__$5e$5e_444", "Stdlib.^^");
    expect("camlWork__entry", "Work.entry");
    expect("camlWork__fun_862", "Work.fun_862");
    expect("camlWork.fun_862", "Work.fun_862");
    expect("camlWork__have_fun_862", "Work.have_fun");
}

TEST(knows_ada_and_haskell_when_asked)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    const char *ada[][2] = {{"work__spin__2", "work.spin"},
                            {"_ada_main", "main"},
                            {"work__Oadd", "work.\"+\""},
                            {"__gnat_malloc", "__gnat_malloc"},
                            {"aSO__aSO__aSO__aSO__aSO__aSO", "aSO__aSO__aSO__aSO__aSO__aSO"}};
    for (size_t i = 0; i < PK_COUNT_OF(ada); i++)
        assert_string_equal(pk_demangle_ada(ada[i][0], &scratch), ada[i][1]);
    const char *haskell[][2] = {{"Main_zdwspin_info", "Main.$wspin"},
                                {"base_GHCziBase_zpzp_info", "GHC.Base.++"},
                                {"ghczmprim_GHCziTypes_ZC_con_info", "GHC.Types.:"},
                                {"Main_sizzezq_info", "Main.size'"},
                                {"stg_IND_STATIC_info", "stg_IND_STATIC_info"},
                                {"get_cpu_info", "get_cpu_info"}};
    for (size_t i = 0; i < PK_COUNT_OF(haskell); i++)
        assert_string_equal(pk_demangle_haskell(haskell[i][0], &scratch), haskell[i][1]);
}

TEST(leaves_other_names_alone)
{
    const char *names[] = {"",
                           "main",
                           "i",
                           "_Z",
                           "_Rubbish",
                           "_DYNAMIC",
                           "main.(*T).run",
                           "_RB_",
                           "caml_alloc_1",
                           "camlIDL_free",
                           "__libc_read",
                           "__EVP_MOD_init",
                           "bpf_object__open",
                           "Py_get_info"};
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
        cmocka_unit_test(takes_the_number_from_an_ocaml_function_that_has_a_name),
        cmocka_unit_test(knows_ada_and_haskell_when_asked),
        cmocka_unit_test(leaves_other_names_alone),
        cmocka_unit_test(takes_names_longer_than_the_stack_could),
        cmocka_unit_test(gives_up_on_a_name_that_doubles_at_every_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
