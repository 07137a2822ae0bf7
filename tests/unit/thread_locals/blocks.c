/* The steps to a module's thread-local variables must lead to where the loader says they are. */
#include "unit.h"

#include "runtime/thread_locals.h"

#include <dlfcn.h>
#include <link.h>

long *indexed(int which);
long *described(int which);
long *fixed(int which);

static _Alignas(64) __thread long own;

static long *in_program(int which)
{
    (void)which;
    return &own;
}

static uint64_t read_own(const pk_process *process, uint64_t address, void *into, uint64_t size)
{
    (void)process;
    memcpy(into, (const void *)address, size);
    return size;
}

static uint64_t follow(const pk_step *steps)
{
    uint64_t found[PK_THREAD_LOCAL_STEPS] = {0};
    for (int i = 0; i < PK_THREAD_LOCAL_STEPS; i++) {
        if (steps[i].kind == PK_STEP_THREAD)
            found[i] = (uint64_t)__builtin_thread_pointer() + steps[i].offset;
        else
            read_own(NULL, found[steps[i].from] + steps[i].offset, &found[i], sizeof found[i]);
    }
    return found[PK_THREAD_LOCAL_STEPS - 1];
}

static void check(long *(*variable)(int))
{
    Dl_info info;
    struct link_map *module;
    void *block;
    assert_true(dladdr1((void *)variable, &info, (void **)&module, RTLD_DL_LINKMAP));
    assert_int_equal(dlinfo(module, RTLD_DI_TLS_DATA, &block), 0);

    PK_AUTO_ELF pk_elf *elf = NULL;
    pk_step steps[PK_THREAD_LOCAL_STEPS];
    uint64_t size;
    assert_ok(pk_elf_open_path(*module->l_name ? module->l_name : "/proc/self/exe", &elf));
    assert_ok(pk_thread_locals(&(pk_process){.read = read_own}, elf, module->l_addr, steps, &size));
    assert_ptr_equal(follow(steps), block);
    assert_in_range((char *)variable(1) - (char *)block, 0, size - 1);
}

TEST(the_block_is_found_in_each_model)
{
    check(in_program);
    check(indexed);
    check(described);
    check(fixed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_block_is_found_in_each_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
