#include "unit.h"

#include "base/short_name.h"

TEST(a_bare_name_has_no_return_type_arguments_or_parameters)
{
    static const char *const cases[][2] = {
        {"parse", "parse"},
        {"Shop::total(int, char const*) const", "Shop::total"},
        {"std::enable_if<((3)>(2)), void>::type std::sort<int*, std::less<int> >(int*, int*)",
         "std::sort"},
        {"decltype ({parm#1}+{parm#2}) add<int>(int, int)", "add"},
        {"(anonymous namespace)::name[abi:cxx11](int) [clone .isra.0] [clone .cold]", "name"},
        {"std::ostream& std::operator<< <char>(std::ostream&, char)", "std::operator<<"},
        {"std::__cxx11::basic_regex<char>::basic_regex(char const*)",
         "std::basic_regex::basic_regex"},
        {"bool operator==<int>(A<int>, A<int>)", "operator=="},
        {"A::operator>(A const&)", "A::operator>"},
        {"A<int>::operator->() const", "A::operator->"},
        {"A::operator bool() const", "A::operator bool"},
        {"operator new(unsigned long)@plt", "operator new@plt"},
        {"non-virtual thunk to A::~A()", "non-virtual thunk to A::~A"},
        {"auto run(int)::{lambda(auto:1)#2}::operator()<int>(int) const",
         "run::{lambda#2}::operator()"},
        {"core::ptr::drop_in_place<alloc::vec::Vec<fn() -> u8>>", "core::ptr::drop_in_place"},
        {"<alloc::vec::Vec<T, A> as core::ops::Drop>::drop",
         "<alloc::vec::Vec as core::ops::Drop>::drop"},
        {"app::run::<[u8; 32]>::{closure#0}", "app::run::{closure#0}"},
        {"core::slice::<impl [T]>::iter", "core::slice::<impl [T]>::iter"},
    };
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    for (size_t i = 0; i < PK_COUNT_OF(cases); i++) {
        assert_string_equal(pk_bare_name(cases[i][0], &scratch), cases[i][1]);
        assert_true(pk_name_is(cases[i][0], cases[i][1]));
        assert_false(pk_name_is(cases[i][0], "pars"));
    }
    assert_true(pk_name_is("int a::find<b::key>(int)", "a::find<b::key>")); /* as perf has it */
    assert_false(pk_name_is("int a::find<b::key>(int)", "a::find<c::key>"));
}

TEST(the_names_of_other_languages_stay_whole)
{
    static const char *const names[] = {
        "<module>",
        "Shop.total.<locals>.inner",
        "acme.Shop.<init>",
        "main.(*Shop).Total",
        "block (2 levels) in Shop#total",
        "<top (required)>",
        "JS:*parse /srv/a(1).js:3:1",
        "(garbage collector)",
        "[woken by a(b)]",
        "a<b",
        "f(",
        "",
    };
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    for (size_t i = 0; i < PK_COUNT_OF(names); i++)
        assert_string_equal(pk_bare_name(names[i], &scratch), names[i]);
}

TEST(namesakes_keep_what_tells_them_apart)
{
    static const char *const cases[][2] = {
        {"void sort<Iter<Order*, Vec<Order> >, long>(int)", "sort<Iter<Order*, ...>, ...>"},
        {"void sort<Iter<Item*, Vec<Item> >, long>(int)", "sort<Iter<Item*, ...>, ...>"},
        {"get(int, long, char)", "get(..., long, ...)"},
        {"get(int, short, char)", "get(..., short, ...)"},
        {"size()", "size()"},
        {"size() const", "size() const"},
        {"walk", "walk"},
        {"walk(int)", "walk(...)"},
        {"hot(int)", "hot(...)"},
        {"hot(int) [clone .cold]", "hot(...) [clone .cold]"},
        {"int made<A>()", "int made<A>()"},
        {"long made<A>()", "long made<A>()"},
        {"alone<int>(int)", "alone"},
    };
    PK_AUTO(pk_short_names_clear) pk_short_names set = {0};
    for (size_t i = 0; i < PK_COUNT_OF(cases); i++)
        pk_short_names_add(&set, cases[i][0]);
    pk_short_names_make(&set);
    for (size_t i = 0; i < PK_COUNT_OF(cases); i++)
        assert_string_equal(pk_short_name(&set, cases[i][0]), cases[i][1]);
}

TEST(any_mix_of_brackets_gives_distinct_forms)
{
    static const char *const pieces[] = {"a", "<",  ">",        "(",      ")",      ", ",
                                         " ", "::", "operator", " const", "[abi:x]"};
    PK_AUTO(pk_pool_clear) pk_pool names = {0};
    PK_AUTO(pk_pool_clear) pk_pool forms = {0};
    PK_AUTO(pk_short_names_clear) pk_short_names set = {0};
    for (uint64_t seed = 0; seed < 50000; seed++) {
        PK_AUTO_VECTOR pk_scratch name = {0};
        for (uint64_t bits = pk_hash(&seed, sizeof seed) >> (seed % 48) | 1; bits;
             bits /= PK_COUNT_OF(pieces))
            pk_text_append(&name, "%s", pieces[bits % PK_COUNT_OF(pieces)]);
        pk_short_names_add(&set, pk_intern(&names, name.rows));
    }
    pk_short_names_make(&set);
    PK_EACH (row, &set.names)
        pk_intern(&forms, row->text);
    assert_int_equal(forms.texts.count, names.texts.count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bare_name_has_no_return_type_arguments_or_parameters),
        cmocka_unit_test(the_names_of_other_languages_stay_whole),
        cmocka_unit_test(namesakes_keep_what_tells_them_apart),
        cmocka_unit_test(any_mix_of_brackets_gives_distinct_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
