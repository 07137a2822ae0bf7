/* The subject is this program's own file. */
#include "elf/debug_info.h"
#include "unit.h"

#include <fcntl.h>

#define OWN_FILE "/proc/self/exe"

static pk_elf *open_own_file(void)
{
    pk_elf *elf = NULL;
    assert_ok(pk_elf_open_path(OWN_FILE, &elf));
    return elf;
}

TEST(converts_between_offsets_and_addresses)
{
    PK_AUTO_ELF pk_elf *elf = open_own_file();
    GElf_Shdr text;
    uint64_t place = 0;
    assert_non_null(pk_elf_section(elf, ".text", &text));
    assert_true(pk_elf_address_of(elf, text.sh_offset, &place));
    assert_int_equal(place, text.sh_addr);
    assert_true(pk_elf_offset_of(elf, text.sh_addr, &place));
    assert_int_equal(place, text.sh_offset);
    assert_false(pk_elf_address_of(elf, UINT32_MAX, &place));
}

TEST(reads_build_ids)
{
    PK_AUTO_ELF pk_elf *elf = open_own_file();
    PK_AUTO_CLOSE int fd = open(OWN_FILE, O_RDONLY);
    assert_true(pk_build_ids_match(pk_build_id_of_fd(fd), elf->build_id));
    assert_false(pk_build_ids_match(pk_build_id_of_image(pk_own_vdso()), elf->build_id));
    assert_int_equal(pk_build_id_of_image((pk_array){"text", 4, 1}).size, 0);
}

TEST(matches_ids_that_a_recording_padded_or_cut)
{
    const char digits[] = "0123456789abcdefghijklmnopqrstuv";
    const char padded[20] = "01234567";
    assert_true(pk_build_ids_match(pk_build_id_from(digits, 8), pk_build_id_from(padded, 20)));
    assert_true(pk_build_ids_match(pk_build_id_from(digits, 32), pk_build_id_from(digits, 20)));
    assert_false(pk_build_ids_match(pk_build_id_from(digits, 8), pk_build_id_from(digits, 20)));
    assert_false(pk_build_ids_match((pk_build_id){0}, (pk_build_id){0}));
}

TEST(opens_compressed_dwarf)
{
    PK_AUTO_ELF pk_elf *elf = open_own_file();
    pk_dwarf dwarf;
    assert_ok(pk_dwarf_open_units(elf, &dwarf));
    bool found = false;
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL;
         !dwarf_get_units(dwarf.handle, unit, &unit, NULL, NULL, &root, NULL);)
        found |= pk_same_text(dwarf_diename(&root), __FILE__);
    assert_true(found);
    pk_dwarf_close(&dwarf);
}

TEST(refuses_what_is_no_elf_file)
{
    pk_elf *elf = NULL;
    assert_fails_with(pk_elf_open_path("/dev/null", &elf), "not a regular file");
    assert_fails_with(pk_elf_open_path("/proc/self/status", &elf), "not an ELF file");
    assert_fails_with(pk_elf_open_image((pk_array){"\177ELF", 4, 1}, "cut", &elf), "not an ELF");
    assert_null(elf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(converts_between_offsets_and_addresses),
        cmocka_unit_test(reads_build_ids),
        cmocka_unit_test(matches_ids_that_a_recording_padded_or_cut),
        cmocka_unit_test(opens_compressed_dwarf),
        cmocka_unit_test(refuses_what_is_no_elf_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
