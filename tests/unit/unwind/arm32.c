/*
 * The rules that Arm32 code gets once its tables and symbols are hidden, against the compiler's
 * .debug_frame, at each instruction of a real library. An argument names another library.
 */
#include "unit.h"

#include "base/sort.h"
#include "cfi.h"
#include "elf/section.h"
#include "site.h"

#define LIBRARY "/usr/arm-linux-gnueabihf/lib/libubsan.so.1"
#define BASES (RULE_FROM_FP | RULE_FROM_THUMB_FP)

enum kept {
    EXIDX = 1,
    SYMBOLS = 2
};

struct tally {
    unsigned sites, in_right_encoding, with_rule, compared, agreed;
};

/* The symbols $a, $t and $d begin Arm code, Thumb code and data. */
struct mark {
    uint64_t address;
    char kind;
};

typedef PK_VECTOR(struct mark) mark_list;

static int by_address(const void *left, const void *right)
{
    return PK_COMPARE(((const struct mark *)left)->address, ((const struct mark *)right)->address);
}

static mark_list read_marks(const pk_elf *file)
{
    mark_list marks = {0};
    GElf_Shdr header = {0};
    Elf_Data *symbols = elf_getdata(pk_elf_section(file, ".symtab", &header), NULL);
    GElf_Shdr text = {0};
    pk_elf_section(file, ".text", &text);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(file->handle, header.sh_link, symbol.st_name);
        if (name[0] == '$' && symbol.st_value - text.sh_addr < text.sh_size)
            pk_push(&marks, (struct mark){symbol.st_value, name[1]});
    }
    pk_sort(&marks, by_address);
    return marks;
}

static bool same_slots(struct rule found, struct rule truth, bool interrupted)
{
    /* Until a call, a register can be both in its slot and unchanged. */
    if (!interrupted && (((found.flags ^ truth.flags) & (RULE_FP_SAVED | RULE_RETURN_IN_LR)) ||
                         found.thumb_fp_slot != truth.thumb_fp_slot))
        return false;
    return (!(found.flags & truth.flags & RULE_FP_SAVED) || found.fp_offset == truth.fp_offset) &&
           (!found.thumb_fp_slot || !truth.thumb_fp_slot ||
            found.thumb_fp_slot == truth.thumb_fp_slot) &&
           (((found.flags | truth.flags) & RULE_RETURN_IN_LR) ||
            found.return_offset == truth.return_offset);
}

static void compare_at(struct image *whole, struct image *bare, uint64_t address, bool interrupted,
                       struct tally *tally)
{
    PK_AUTO_FREE Dwarf_Frame *frame =
        image_frame(whole, instruction_at(whole->machine, address, interrupted));
    struct rule truth = frame ? cfi_rule(whole->machine, frame) : (struct rule){0};
    if (!frame || truth.kind != RULE_SIMPLE)
        return;
    struct site site = site_create(bare, interrupted ? address & ~THUMB_BIT : address, interrupted);
    struct rule found = site.rule;
    tally->sites++;
    tally->in_right_encoding += site.address == address;
    assert_true(interrupted || (found.flags & RULE_VALID_RETURN));
    if (found.kind != RULE_SIMPLE)
        return;
    tally->with_rule++;
    if ((found.flags ^ truth.flags) & BASES)
        return;
    tally->compared++;
    tally->agreed += found.cfa_offset == truth.cfa_offset && same_slots(found, truth, interrupted);
}

static void sweep(struct image *whole, struct image *bare, const struct mark *mark,
                  struct tally *tally)
{
    for (uint64_t address = mark->address | (mark->kind == 't'); address < mark[1].address;) {
        struct instruction instruction =
            encoding_at(whole->machine, address)->decode(image_code(whole, address));
        if (instruction.flow != FLOW_PADDING)
            compare_at(whole, bare, address, true, tally);
        address += instruction.size;
        if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_INDIRECT_CALL)
            compare_at(whole, bare, address, false, tally);
    }
}

static struct tally survey(const char *path, unsigned kept)
{
    pk_host host = {.size = sizeof host, .log = ignore_text, .explain = ignore_text};
    pk_module module = {.identity = {.path = path}, .fd = -1};
    struct image *whole = image_open(&host, &module, machine_named("armv7l", true));
    struct image *bare = image_open(&host, &module, whole->machine);
    assert_int_equal(bare->kind, IMAGE_FILE);
    bare->sought_debug_frame = true;
    bare->sought_functions = !(kept & SYMBOLS);
    if (!(kept & EXIDX))
        bare->exidx.count = 0;

    PK_AUTO_VECTOR mark_list marks = read_marks(whole->file);
    struct tally tally = {0};
    for (uint32_t i = 0; i + 1 < marks.count; i++)
        if (marks.rows[i].kind != 'd')
            sweep(whole, bare, &marks.rows[i], &tally);
    image_close(whole);
    image_close(bare);
    print_message("%s exidx, %s symbols: %u sites, %u in the right encoding, %u with a rule; "
                  "%u of %u agree\n",
                  kept & EXIDX ? "with" : "no", kept & SYMBOLS ? "with" : "no", tally.sites,
                  tally.in_right_encoding, tally.with_rule, tally.agreed, tally.compared);
    return tally;
}

static void agrees_with_the_compiler(void **state)
{
    const char *path = *state;
    if (access(path, R_OK) != 0) {
        print_message("%s is not installed; gcc-arm-linux-gnueabihf brings it\n", path);
        skip();
    }
    for (unsigned kept = 0; kept <= (EXIDX | SYMBOLS); kept++) {
        struct tally tally = survey(path, kept);
        assert_true(tally.compared > 10000);
        assert_true(tally.in_right_encoding > 0.99 * tally.sites);
        assert_true(tally.with_rule > (kept ? 0.99 : 0.9) * tally.sites);
        assert_true(tally.agreed > (kept & EXIDX ? 0.999 : 0.99) * tally.compared);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(agrees_with_the_compiler, argc > 1 ? argv[1] : LIBRARY),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
