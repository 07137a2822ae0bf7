/* The plugin on samples that are made by hand, for what no program here can produce. */
#include "unit.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <profkit/plugin.h>

extern const pk_plugin profkit_plugin;

enum {
    ARM64_FP = 29,
    ARM64_SP = 31,
    ARM64_PC = 32,
    ARM32_FP = 11,
    ARM32_SP = 13,
    ARM32_PC = 15,
    X86_FP = 6,
    X86_SP = 7,
    X86_PC = 8,
    REGISTER_COUNT = 33,
    STACK_WORDS = 64,
    CAPACITY = 16
};

#define CODE UINT64_C(0x7f000000)
#define CODE_SIZE UINT64_C(0x180000)
#define STACK UINT64_C(0x7fff000000)
#define STACK_32 UINT64_C(0xbe000000)

struct scene {
    pk_host host; /* first, so that its calls can find the rest */
    pk_module module;
    pk_value join;
    void *unwinder;

    uint64_t registers[REGISTER_COUNT];
    uint64_t stack[STACK_WORDS];
    pk_raw_sample_record sample;
    uint64_t addresses[CAPACITY];
};

static const pk_value *option(const pk_host *host, const char *name)
{
    assert_string_equal(name, "join");
    return &((const struct scene *)host)->join;
}

static const pk_module *module(const pk_host *host, uint32_t id)
{
    assert_int_equal(id, 0);
    return &((const struct scene *)host)->module;
}

static int set_up(void **state)
{
    struct scene *scene = *state = PK_NEW(struct scene);
    scene->host =
        (pk_host){.option = option, .module = module, .log = ignore_text, .explain = ignore_text};
    scene->module = (pk_module){.identity.kind = PK_MODULE_ANONYMOUS, .fd = -1};
    scene->sample.register_mask = (UINT64_C(1) << REGISTER_COUNT) - 1;
    scene->sample.registers = (pk_array)PK_ARRAY(scene->registers);
    scene->sample.stack_copy = (pk_array){scene->stack, sizeof scene->stack, 1};
    assert_ok(profkit_plugin.create(&scene->host, &scene->unwinder));
    return 0;
}

static int tear_down(void **state)
{
    profkit_plugin.destroy(((struct scene *)*state)->unwinder);
    free(*state);
    return 0;
}

static pk_unwind_result unwind(struct scene *scene, const char *arch)
{
    const pk_mapping code = {CODE, CODE + CODE_SIZE, 0, 0, 0};
    pk_unwind_request request = {sizeof request,
                                 CAPACITY,
                                 &scene->sample,
                                 arch,
                                 {&code, 1, sizeof code},
                                 1,
                                 .addresses = scene->addresses};
    pk_unwind_result result = {.size = sizeof result};
    const pk_unwinder *unwinder = PK_ROW(pk_extension, profkit_plugin.extensions, 0)->table;
    unwinder->unwind(scene->unwinder, &request, &result);
    return result;
}

/* Frame records from the stack pointer on, whose last frame pointer lies just past them. */
static void chain_records(struct scene *scene, size_t count, uint64_t signature)
{
    for (size_t i = 0; i < count; i++) {
        scene->stack[2 * i] = STACK + 16 * (i + 1);
        scene->stack[2 * i + 1] = (CODE + 0x100 * (i + 1)) | signature;
    }
    scene->sample.stack_copy.count = 16 * count;
    scene->registers[ARM64_FP] = scene->registers[ARM64_SP] = STACK;
    scene->registers[X86_FP] = scene->registers[X86_SP] = STACK;
    scene->registers[ARM64_PC] = scene->registers[X86_PC] = CODE;
}

TEST(takes_off_signatures_in_an_address_space_of_39_bits)
{
    struct scene *scene = *state;
    chain_records(scene, 2, UINT64_C(0x003b5a8000000000));
    pk_unwind_result result = unwind(scene, "aarch64");
    assert_int_equal(result.truncation, PK_TRUNCATED_COPY);
    assert_int_equal(result.count, 3);
    assert_int_equal(scene->addresses[2], CODE + 0x200);
}

TEST(stops_at_its_capacity)
{
    chain_records(*state, CAPACITY + 1, 0);
    pk_unwind_result result = unwind(*state, "x86_64");
    assert_int_equal(result.truncation, PK_TRUNCATED_DEPTH);
    assert_int_equal(result.count, CAPACITY);
}

TEST(stops_at_a_chain_that_loops_or_leaves_the_code)
{
    struct scene *scene = *state;
    chain_records(scene, 4, 0);
    scene->stack[2] = STACK;
    pk_unwind_result result = unwind(scene, "x86_64");
    assert_int_equal(result.truncation, PK_TRUNCATED_NO_RULE);
    assert_int_equal(result.count, 3);

    scene->stack[1] = CODE + 2 * CODE_SIZE;
    result = unwind(scene, "x86_64");
    assert_int_equal(result.truncation, PK_TRUNCATED_NO_RULE);
    assert_int_equal(result.count, 1);
}

TEST(follows_no_frame_pointer_on_arm32)
{
    struct scene *scene = *state;
    scene->sample.register_mask = 0xffff;
    scene->registers[ARM32_PC] = CODE;
    scene->registers[ARM32_FP] = scene->registers[ARM32_SP] = STACK_32;
    scene->stack[0] = (CODE + 0x100) << 32 | (STACK_32 + 8);
    pk_unwind_result result = unwind(scene, "armv7l");
    assert_int_equal(result.truncation, PK_TRUNCATED_NO_RULE);
    assert_int_equal(result.count, 1);
    assert_int_equal(scene->addresses[0], CODE);
}

TEST(reads_a_32_bit_pc_where_an_old_arm64_kernel_puts_it)
{
    struct scene *scene = *state;
    scene->sample.header.flags = PK_SAMPLE_32_BIT;
    scene->registers[ARM64_PC] = CODE;
    assert_int_equal(unwind(scene, "aarch64").count, 1);
    assert_int_equal(scene->addresses[0], CODE);
}

TEST(gives_nothing_for_an_unknown_architecture)
{
    pk_unwind_result result = unwind(*state, "riscv64");
    assert_int_equal(result.truncation, PK_TRUNCATED_NO_UNWINDER);
    assert_int_equal(result.count, 0);
}

static uint64_t random_word(void)
{
    uint64_t bits = random();
    const uint64_t choices[] = {CODE + bits % CODE_SIZE, STACK + bits % STACK_WORDS * 8, 0, -bits};
    return choices[random() % PK_COUNT_OF(choices)];
}

TEST(gives_only_mapped_callers_for_random_stacks)
{
    struct scene *scene = *state;
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_NEXT, "getpid"), &library));
    scene->module.identity = (pk_module_identity){.path = library.dli_fname};
    srandom(1);
    for (int turn = 0; turn < 10000; turn++) {
        for (size_t i = 0; i < STACK_WORDS; i++)
            scene->registers[i % REGISTER_COUNT] = scene->stack[i] = random_word();
        scene->registers[X86_SP] = scene->registers[ARM64_SP] = STACK;
        scene->sample.stack_copy.count = random() % sizeof scene->stack;
        pk_unwind_result result = unwind(scene, turn % 2 ? "x86_64" : "aarch64");
        assert_in_range(result.count, 1, CAPACITY);
        for (uint32_t i = 1; i < result.count; i++)
            assert_in_range(scene->addresses[i] - 1, CODE, CODE + CODE_SIZE);
    }
}

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(takes_off_signatures_in_an_address_space_of_39_bits),
        SCENE_TEST(stops_at_its_capacity),
        SCENE_TEST(stops_at_a_chain_that_loops_or_leaves_the_code),
        SCENE_TEST(follows_no_frame_pointer_on_arm32),
        SCENE_TEST(reads_a_32_bit_pc_where_an_old_arm64_kernel_puts_it),
        SCENE_TEST(gives_nothing_for_an_unknown_architecture),
        SCENE_TEST(gives_only_mapped_callers_for_random_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
