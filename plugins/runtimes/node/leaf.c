#include "leaf.h"

#include "base/text.h"

#ifdef __x86_64__
#include <asm/perf_regs.h>

#define WORD sizeof(uint64_t)
/* Within this many bytes, baseline code has called the builtin that builds its frame. */
#define PROLOGUE_SIZE 24

static uint64_t stack_word(const pk_runtime_walk *walk, uint64_t address)
{
    uint64_t word;
    return walk->read_stack(walk, address, &word, sizeof word) ? word : 0;
}

/* Other code may have a stale return address in a slot that it has not written yet. */
static bool has_clean_stack(const code_map *map, uint64_t pc)
{
    const code_range *range = code_map_find(map, pc);
    return range && (range->code->kind == CODE_PLUMBING || range->code->kind == CODE_INTERPRETED ||
                     range->code->kind == CODE_BASELINE);
}

/* A function's frame starts with a pointer, whose lowest bit is set, and a stub's with a number. */
static bool is_function_frame(const pk_runtime_walk *walk, uint64_t fp)
{
    return stack_word(walk, fp - WORD) & 1;
}

static bool returns_to_prologue(const code_map *map, uint64_t address)
{
    const code_range *range = code_map_find(map, address - 1);
    return range && range->code->kind == CODE_BASELINE && address - range->start <= PROLOGUE_SIZE;
}

static bool returns_to_function(const code_map *map, uint64_t address)
{
    const code_range *range = code_map_find(map, address - 1);
    return range && range->code->kind >= CODE_INTERPRETED;
}

/*
 * A function drops its arguments with `pop rcx`, an addition to rsp, `push rcx` and `ret`. During
 * the middle two, its return address is in rcx alone.
 */
static bool is_dropping_arguments(const pk_process *process, uint64_t pc)
{
    static const char *const RESTS[] = {"\x48\x8d\x24\xdc\x51\xc3", "\x48\x03\xe3\x51\xc3",
                                        "\x51\xc3"};
    char code[8] = {0};
    process->read(process, pc, code, sizeof code - 1);
    for (size_t i = 0; i < PK_COUNT_OF(RESTS); i++)
        if (pk_starts_with(code, RESTS[i]))
            return true;
    return false;
}

skipped_caller find_skipped_caller(const pk_process *process, const code_map *map,
                                   const pk_runtime_walk *walk, const pk_numbers *stack)
{
    const uint64_t *addresses = stack->rows;
    uint64_t sp = pk_sample_register(walk->sample, PERF_REG_X86_SP);
    uint64_t fp = pk_sample_register(walk->sample, PERF_REG_X86_BP);
    if (stack->count < 3 || !has_clean_stack(map, addresses[0]) || sp == fp ||
        !is_function_frame(walk, fp))
        return (skipped_caller){0};
    uint64_t cx = pk_sample_register(walk->sample, PERF_REG_X86_CX);
    uint64_t top = returns_to_function(map, cx) && is_dropping_arguments(process, addresses[0])
                       ? cx
                       : stack_word(walk, sp);
    bool is_in_prologue = returns_to_prologue(map, top);
    skipped_caller found = {top == fp || is_in_prologue ? stack_word(walk, sp + WORD) : top,
                            is_in_prologue && addresses[1] == top};
    bool is_missing = addresses[found.callee + 1] != found.return_address;
    return is_missing && returns_to_function(map, found.return_address) ? found
                                                                        : (skipped_caller){0};
}

#else

skipped_caller find_skipped_caller(const pk_process *process, const code_map *map,
                                   const pk_runtime_walk *walk, const pk_numbers *stack)
{
    (void)process, (void)map, (void)walk, (void)stack;
    return (skipped_caller){0};
}

#endif
