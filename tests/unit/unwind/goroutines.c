/*
 * Hand-made samples on Go's system stack, in a program that the installed Go builds for arm64. The
 * stacks are laid out as the runtime's assembly leaves them.
 */
#include "unit.h"

#include "image.h"

#include <profkit/plugin.h>

extern const pk_plugin profkit_plugin;

enum {
    FP = 29,
    LR = 30,
    SP = 31,
    PC = 32,
    WORDS = 256,
    SWITCH_WORD = 2, /* where the frame of the function that switches stacks begins */
    CAPACITY = 8
};

#define PROGRAM "/proc/self/cwd/go-arm64/program"
#define SYSTEM_STACK UINT64_C(0x7000000000)
#define GOROUTINE_STACK UINT64_C(0x4000050000)

static const pk_module module = {.identity.path = PROGRAM, .fd = -1};

static const pk_value *option_that_is_off(const pk_host *host, const char *name)
{
    (void)host, (void)name;
    static const pk_value off;
    return &off;
}

static const pk_module *only_module(const pk_host *host, uint32_t id)
{
    (void)host, (void)id;
    return &module;
}

static const pk_host host = {.option = option_that_is_off,
                             .module = only_module,
                             .log = ignore_text,
                             .explain = ignore_text};

static int build_program(void **state)
{
    if (system("command -v go >/dev/null") != 0)
        return 0;
    if (system("mkdir -p go-arm64 && cd go-arm64 && echo 'package main; func main() {}' >main.go &&"
               "GOCACHE=$PWD/cache GOARCH=arm64 CGO_ENABLED=0 go build -o program main.go") != 0)
        return -1;
    *state = image_open(&host, &module, machine_named("aarch64", false));
    return 0;
}

static int close_program(void **state)
{
    image_close(*state);
    return 0;
}

static pk_go_function function_named(const struct image *image, const char *name, uint32_t flags)
{
    for (uint64_t i = 0; i < image->go.count; i++) {
        pk_go_function function = pk_go_function_at(&image->go, i);
        if (strcmp(function.name, name) == 0 && (function.flags & flags) == flags)
            return function;
    }
    fail_msg("the program has no %s", name);
    abort();
}

/* The return address of the function's first call to `callee`, or for 0 by a register; or 0. */
static uint64_t after_call(struct image *image, pk_go_function function, uint64_t callee)
{
    for (uint64_t address = function.start; address < function.end; address += 4) {
        struct instruction call = arm64_decode(image_code(image, address));
        if (callee ? call.flow == FLOW_CALL && address + call.distance == callee
                   : call.flow == FLOW_INDIRECT_CALL)
            return address + 4;
    }
    return 0;
}

struct scene {
    uint64_t registers[PC + 1];
    uint64_t system_stack[2];
    uint64_t goroutine[WORDS];
    pk_memory_range range;
    uint64_t callers[3];
};

/* goexit, a caller and `name` are on the goroutine's stack, and a leaf on the system stack. */
static struct scene scene_in(struct image *image, const char *name)
{
    if (!image) {
        print_message("go is not installed\n");
        skip();
        abort();
    }
    struct scene scene = {0};
    pk_go_function switcher = function_named(image, name, PK_GO_WRITES_SP);
    pk_go_function caller = {0};
    for (uint64_t i = 0; !scene.callers[1]; i++) {
        assert_true(i < image->go.count);
        caller = pk_go_function_at(&image->go, i);
        scene.callers[1] = caller.flags ? 0 : after_call(image, caller, switcher.start);
    }
    scene.callers[0] = after_call(image, switcher, 0);
    scene.callers[2] = function_named(image, "runtime.goexit", PK_GO_TOP_FRAME).start + 4;

    size_t caller_word =
        SWITCH_WORD + pk_go_frame_size(&image->go, &switcher, scene.callers[0]) / 8;
    size_t top = caller_word + pk_go_frame_size(&image->go, &caller, scene.callers[1]) / 8;
    assert_true(top < WORDS);
    scene.goroutine[SWITCH_WORD - 1] = GOROUTINE_STACK + 8 * (caller_word - 1);
    scene.goroutine[SWITCH_WORD] = scene.callers[1];
    scene.goroutine[caller_word] = scene.callers[2];
    scene.range = (pk_memory_range){GOROUTINE_STACK, 0, 8 * top};
    scene.registers[PC] = function_named(image, "runtime.memmove", 0).start;
    scene.registers[LR] = scene.callers[0];
    scene.registers[SP] = SYSTEM_STACK;
    return scene;
}

static void expect(const struct image *image, const struct scene *scene,
                   enum pk_truncation truncation)
{
    uint64_t offset;
    assert_true(pk_elf_offset_of(image->file, image->go.text, &offset));
    const pk_mapping code = {.start = image->go.text, .end = 16 << 20, .offset = offset};
    const pk_raw_sample_record sample = {
        .register_mask = (UINT64_C(2) << PC) - 1,
        .registers = PK_ARRAY(scene->registers),
        .stack_copy = {scene->system_stack, sizeof scene->system_stack, 1},
        .memory_ranges = {&scene->range, 1, sizeof scene->range},
        .memory = {scene->goroutine, sizeof scene->goroutine, 1}};
    uint64_t addresses[CAPACITY];
    pk_unwind_request request = {
        sizeof request,        CAPACITY, &sample, "aarch64", {&code, 1, sizeof code}, 1,
        .addresses = addresses};
    pk_unwind_result result = {.size = sizeof result};
    const pk_unwinder *unwinder = PK_ROW(pk_extension, profkit_plugin.extensions, 0)->table;
    void *instance;
    assert_ok(profkit_plugin.create(&host, &instance));
    unwinder->unwind(instance, &request, &result);
    profkit_plugin.destroy(instance);

    assert_int_equal(result.truncation, truncation);
    size_t callers = truncation == PK_STACK_WHOLE ? PK_COUNT_OF(scene->callers) : 1;
    assert_int_equal(result.count, 1 + callers);
    assert_memory_equal(addresses + 1, scene->callers, callers * sizeof *addresses);
}

TEST(returns_from_c_by_the_saved_depth)
{
    struct scene scene = scene_in(*state, "runtime.asmcgocall");
    scene.system_stack[0] = 0x4000002000; /* the goroutine */
    scene.system_stack[1] = scene.range.size - 8 * SWITCH_WORD;
    expect(*state, &scene, PK_STACK_WHOLE);

    /* A return address at that depth counts only if it follows a call to asmcgocall. */
    scene.goroutine[SWITCH_WORD] = scene.callers[2];
    expect(*state, &scene, PK_TRUNCATED_OTHER_STACK);
}

TEST(returns_from_the_vdso_by_the_frame_pointer)
{
    struct scene scene = scene_in(*state, "runtime.nanotime1");
    scene.registers[FP] = GOROUTINE_STACK + 8 * (SWITCH_WORD - 1);
    expect(*state, &scene, PK_STACK_WHOLE);
    scene.range.size = 0;
    expect(*state, &scene, PK_TRUNCATED_OTHER_STACK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(returns_from_c_by_the_saved_depth),
        cmocka_unit_test(returns_from_the_vdso_by_the_frame_pointer),
    };
    return cmocka_run_group_tests(tests, build_program, close_program);
}
