/* Hand-made samples whose stacks go on in other ranges of memory. Their code is in this file. */
#include "unit.h"

#include "base/vector.h"

#include <dlfcn.h>
#include <profkit/plugin.h>

#if defined(__x86_64__)

/* Nothing here runs. Each label is a sampled address or a return address. */
__asm__(".text\n"
        ".cfi_startproc\n .cfi_undefined %rip\n call *%rax\n"
        "in_start: ud2\n .cfi_endproc\n"

        ".cfi_startproc\n"
        "in_leaf: ud2\n .cfi_endproc\n"

        ".cfi_startproc\n .cfi_def_cfa_offset 0x10008\n call *%rax\n"
        "in_large: ud2\n .cfi_endproc\n"

        ".cfi_startproc\n .cfi_def_cfa %rbp, 16\n .cfi_offset %rbp, -16\n call *%rax\n"
        "in_switch: ud2\n .cfi_endproc\n"

        /* The CFA is 8 more than the word just below the stack pointer. */
        ".cfi_startproc\n .cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8\n"
        "in_hash: ud2\n .cfi_endproc\n"

        "call *%rax\n"
        "in_unknown: ud2\n"

        "trampoline: mov $15, %rax\n syscall\n");

extern const char in_start[], in_leaf[], in_large[], in_switch[], in_hash[], in_unknown[],
    trampoline[];
extern const pk_plugin profkit_plugin;

enum {
    FP = 6,
    SP = 7,
    PC = 8,
    REGISTER_COUNT = 24,
    /* In words from a trampoline's stack pointer. */
    CONTEXT_SP = 20,
    CONTEXT_PC = 21,
    LARGE_FRAME = 0x10000,
    WORDS = 32,
    RANGES = 2,
    CAPACITY = 16
};

#define STACK UINT64_C(0x7000000000)
#define AT(label) ((uint64_t)(label))

static const uint64_t other_stacks[] = {STACK - (64 << 20), STACK + 4096, STACK + (64 << 20)};

struct scene {
    uint64_t registers[REGISTER_COUNT];
    uint64_t stack[WORDS];
    pk_memory_range ranges[RANGES];
    uint64_t memory[RANGES][WORDS];
    uint32_t range_count;
};

static struct scene sampled_at(const char *label)
{
    return (struct scene){.registers = {[SP] = STACK, [PC] = AT(label)}};
}

static uint64_t *add_range(struct scene *scene, uint64_t address, uint32_t words)
{
    uint32_t index = scene->range_count++;
    scene->ranges[index] = (pk_memory_range){address, index * sizeof *scene->memory, words * 8};
    return scene->memory[index];
}

static const pk_value *option_that_is_off(const pk_host *host, const char *name)
{
    (void)host, (void)name;
    static const pk_value off;
    return &off;
}

static const pk_module *own_program(const pk_host *host, uint32_t id)
{
    (void)host, (void)id;
    static const pk_module module = {.identity.path = "/proc/self/exe", .fd = -1};
    return &module;
}

/* `callers` ends with NULL. */
static void expect(const struct scene *scene, enum pk_truncation truncation,
                   const char *const *callers)
{
    const pk_host host = {.option = option_that_is_off,
                          .module = own_program,
                          .log = ignore_text,
                          .explain = ignore_text};
    Dl_info program;
    assert_true(dladdr(in_start, &program));
    const pk_mapping code = {.start = AT(program.dli_fbase), .end = AT(trampoline) + 16};
    const pk_raw_sample_record sample = {
        .register_mask = (1 << REGISTER_COUNT) - 1,
        .registers = PK_ARRAY(scene->registers),
        .stack_copy = {scene->stack, sizeof scene->stack, 1},
        .memory_ranges = {scene->ranges, scene->range_count, sizeof *scene->ranges},
        .memory = {scene->memory, sizeof scene->memory, 1}};
    uint64_t addresses[CAPACITY];
    pk_unwind_request request = {
        sizeof request,        CAPACITY, &sample, "x86_64", {&code, 1, sizeof code}, 1,
        .addresses = addresses};
    pk_unwind_result result = {.size = sizeof result};
    const pk_unwinder *unwinder = PK_ROW(pk_extension, profkit_plugin.extensions, 0)->table;
    void *instance;
    assert_ok(profkit_plugin.create(&host, &instance));
    unwinder->unwind(instance, &request, &result);
    profkit_plugin.destroy(instance);

    assert_int_equal(result.truncation, truncation);
    uint32_t count = 1;
    for (; *callers; callers++)
        assert_int_equal(addresses[count++], AT(*callers));
    assert_int_equal(result.count, count);
}

#define EXPECT(scene, truncation, ...) expect(scene, truncation, (const char *[]){__VA_ARGS__})

TEST(goes_on_behind_pages_that_were_not_copied)
{
    struct scene scene = sampled_at(in_leaf);
    scene.stack[0] = AT(in_large);
    EXPECT(&scene, PK_TRUNCATED_COPY, in_large, NULL);
    *add_range(&scene, STACK + 8 + LARGE_FRAME, 1) = AT(in_large);
    EXPECT(&scene, PK_TRUNCATED_COPY, in_large, in_large, NULL);
    *add_range(&scene, STACK + 2 * (8 + LARGE_FRAME), 1) = AT(in_start);
    EXPECT(&scene, PK_STACK_WHOLE, in_large, in_large, in_start, NULL);
}

TEST(crosses_a_signal_frame_to_a_lower_or_higher_stack)
{
    PK_EACH_ROW (uint64_t, other, (pk_array)PK_ARRAY(other_stacks)) {
        struct scene scene = sampled_at(in_leaf);
        scene.stack[0] = AT(trampoline);
        scene.stack[1 + CONTEXT_SP] = *other;
        scene.stack[1 + CONTEXT_PC] = AT(in_leaf);
        if (*other - STACK > LARGE_FRAME)
            EXPECT(&scene, PK_TRUNCATED_OTHER_STACK, trampoline + 1, in_leaf + 1, NULL);
        uint64_t *interrupted = add_range(&scene, *other, 1);
        *interrupted = AT(in_start);
        EXPECT(&scene, PK_STACK_WHOLE, trampoline + 1, in_leaf + 1, in_start, NULL);
        *interrupted = AT(in_large);
        EXPECT(&scene, PK_TRUNCATED_COPY, trampoline + 1, in_leaf + 1, in_large, NULL);
        *interrupted = 0x1234;
        EXPECT(&scene, PK_TRUNCATED_BAD_FRAME, trampoline + 1, in_leaf + 1, NULL);
    }
}

TEST(follows_a_frame_pointer_to_another_stack_only_by_a_rule)
{
    PK_EACH_ROW (uint64_t, other, (pk_array)PK_ARRAY(other_stacks)) {
        struct scene scene = sampled_at(in_leaf);
        scene.registers[FP] = *other;
        add_range(&scene, *other, 2)[1] = AT(in_start);
        scene.stack[0] = AT(in_switch);
        EXPECT(&scene, PK_STACK_WHOLE, in_switch, in_start, NULL);
        scene.stack[0] = AT(in_unknown);
        bool is_near = *other - STACK < LARGE_FRAME;
        EXPECT(&scene, is_near ? PK_TRUNCATED_COPY : PK_TRUNCATED_NO_RULE, in_unknown, NULL);
    }
}

TEST(reads_the_red_zone_but_finds_no_frame_in_it)
{
    struct scene scene = sampled_at(in_hash);
    scene.stack[9] = AT(in_start);
    EXPECT(&scene, PK_TRUNCATED_BAD_FRAME, NULL);
    uint64_t *red_zone = add_range(&scene, STACK - 128, 16);
    red_zone[15] = STACK + 9 * 8;
    EXPECT(&scene, PK_STACK_WHOLE, in_start, NULL);

    scene.registers[PC] = AT(in_switch);
    scene.registers[FP] = STACK - 128;
    red_zone[1] = AT(in_start);
    EXPECT(&scene, PK_TRUNCATED_BAD_FRAME, NULL);
}

TEST(stops_at_stacks_that_lead_to_each_other)
{
    struct scene scene = sampled_at(in_switch);
    uint64_t *lower = add_range(&scene, other_stacks[0], 4);
    scene.registers[FP] = scene.stack[0] = other_stacks[0];
    lower[0] = STACK;
    lower[1] = scene.stack[1] = AT(in_switch);
    EXPECT(&scene, PK_TRUNCATED_BAD_FRAME, in_switch, in_switch, NULL);

    scene = sampled_at(trampoline);
    scene.stack[CONTEXT_SP] = STACK;
    scene.stack[CONTEXT_PC] = AT(trampoline);
    EXPECT(&scene, PK_TRUNCATED_BAD_FRAME, NULL);
}

TEST(ignores_a_range_that_lies_outside_the_memory)
{
    struct scene scene = sampled_at(in_large);
    *add_range(&scene, STACK + LARGE_FRAME, RANGES * WORDS + 1) = AT(in_start);
    EXPECT(&scene, PK_TRUNCATED_COPY, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(goes_on_behind_pages_that_were_not_copied),
        cmocka_unit_test(crosses_a_signal_frame_to_a_lower_or_higher_stack),
        cmocka_unit_test(follows_a_frame_pointer_to_another_stack_only_by_a_rule),
        cmocka_unit_test(reads_the_red_zone_but_finds_no_frame_in_it),
        cmocka_unit_test(stops_at_stacks_that_lead_to_each_other),
        cmocka_unit_test(ignores_a_range_that_lies_outside_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

TEST(crosses_stacks)
{
    print_message("the code of these samples is for x86-64\n");
    skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(crosses_stacks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
