/*
 * Rules worked out from instructions, against the compiler's own call-frame information, at each
 * instruction of functions from a real C library. They cannot agree everywhere: some of the
 * library's hand-written assembly has wrong information.
 */
#include "unit.h"

#include "cfi.h"
#include "emulate.h"

#include <dlfcn.h>

#define ARM64_LIBRARY "/usr/aarch64-linux-gnu/lib/libc.so.6"
#define FUNCTION_STRIDE 8 /* all of them would take seconds */

struct tally {
    unsigned functions, decoded_to_end;
    unsigned sites, emulated, compared, agreed;
};

static bool same_slots(struct rule emulated, struct rule truth)
{
    /* While a register is both in its slot and unchanged, either answer is right. */
    bool both_save_fp = emulated.flags & truth.flags & RULE_FP_SAVED;
    bool both_save_return = !((emulated.flags | truth.flags) & RULE_RETURN_IN_LR);
    return (!both_save_fp || emulated.fp_offset == truth.fp_offset) &&
           (!both_save_return || emulated.return_offset == truth.return_offset);
}

static void compare_at(struct image *image, uint64_t address, bool interrupted, struct tally *tally)
{
    PK_AUTO_FREE Dwarf_Frame *frame = image_frame(image, address - !interrupted);
    struct rule truth =
        frame ? cfi_rule(image->machine, frame) : (struct rule){.kind = RULE_FULL_CFI};
    struct rule emulated;
    if (truth.kind != RULE_SIMPLE)
        return;
    tally->sites++;
    if (!emulate_rule(image, address, interrupted, &emulated))
        return;
    tally->emulated++;
    if ((emulated.flags ^ truth.flags) & RULE_FROM_FP)
        return; /* they count from different registers */
    tally->compared++;
    tally->agreed += emulated.cfa_offset == truth.cfa_offset && same_slots(emulated, truth);
}

static void sweep(struct image *image, struct extent function, struct tally *tally)
{
    uint64_t address = function.start;
    while (address < function.end) {
        struct instruction instruction = image->machine->decode(image_code(image, address));
        if (instruction.flow != FLOW_PADDING)
            compare_at(image, address, true, tally);
        address += instruction.size;
        if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_INDIRECT_CALL)
            compare_at(image, address, false, tally);
    }
    tally->functions++;
    tally->decoded_to_end += address == function.end;
}

static struct tally survey(const char *path, const char *arch, bool with_symbols)
{
    pk_host host = {.size = sizeof host, .log = ignore_text, .explain = ignore_text};
    pk_module module = {.identity = {.path = path}, .fd = -1};
    struct image *image = image_open(&host, &module, machine_named(arch, false));
    assert_int_equal(image->kind, IMAGE_FILE);
    image_function(image, 0);
    PK_AUTO_VECTOR PK_VECTOR(struct extent) functions = {0};
    pk_append(&functions, image->functions.rows, image->functions.count);
    if (!with_symbols)
        image->functions.count = 0;

    struct tally tally = {0};
    for (uint32_t i = 0; i < functions.count; i += FUNCTION_STRIDE)
        sweep(image, functions.rows[i], &tally);
    image_close(image);
    print_message("%s: %u of %u functions decoded; %u of %u sites emulated; %u of %u agree\n", arch,
                  tally.decoded_to_end, tally.functions, tally.emulated, tally.sites, tally.agreed,
                  tally.compared);
    return tally;
}

static void check_library(const char *path, const char *arch)
{
    struct tally named = survey(path, arch, true);
    assert_true(named.compared > 10000);
    assert_int_equal(named.decoded_to_end, named.functions);
    assert_true(named.emulated > 0.98 * named.sites);
    assert_true(named.agreed > 0.99 * named.compared);

    struct tally stripped = survey(path, arch, false);
    assert_true(stripped.emulated > 0.9 * stripped.sites);
    assert_true(stripped.agreed > 0.98 * stripped.compared);
}

TEST(agrees_with_the_compiler_in_our_own_c_library)
{
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_NEXT, "getpid"), &library));
#if defined(__x86_64__)
    check_library(library.dli_fname, "x86_64");
#else
    check_library(library.dli_fname, "aarch64");
#endif
}

TEST(agrees_with_the_compiler_in_the_cross_library_for_arm64)
{
    if (access(ARM64_LIBRARY, R_OK) != 0) {
        print_message("libc6-arm64-cross is not installed\n");
        skip();
    }
    check_library(ARM64_LIBRARY, "aarch64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_compiler_in_our_own_c_library),
        cmocka_unit_test(agrees_with_the_compiler_in_the_cross_library_for_arm64),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
