#include "luajit.h"

#include <elf.h>

enum {
    WORD = 8,
    INTERPRETER_FRAME = 80,
    TRACE_FRAME = INTERPRETER_FRAME + 16, /* without the trace's own room */
    EXIT_HANDLER_SIZE_MAX = 320,
    TRACE_SIZE_MAX = 32 << 10,
    CODE_AREA_SIZE = 64 << 10,
    GUARD_SIZE = 6,    /* a conditional jump with a 32-bit distance */
    PARENTS_MAX = 100, /* LuaJIT's limit on the side traces of one root */
    READ_SIZE = 1000,
    SEARCH_BUDGET = 2048, /* instructions */
    SHORT_JUMP_SIZE = 2
};

/* push %r13, %r12, %r11, %r10, %r9, %r8, %rdi, %rsi, %rbp: where a failed guard leads. */
static const struct byte_pattern exit_handler =
    PATTERN("\x41\x55\x41\x54\x41\x53\x41\x52\x41\x51\x41\x50\x57\x56\x55");
/* lea 16(%rsp), %rcx; mov -8(%rcx), %r13; mov (%rcx), %r12: where a trace's last jump may lead. */
static const struct byte_pattern exit_to_interpreter =
    PATTERN("\x48\x8d\x4c\x24\x10\x4c\x8b\x69\xf8\x4c\x8b\x21");
/* mov %rcx, %rsp: the end of both. */
static const struct byte_pattern exit_end = PATTERN("\x48\x89\xcc");

/* Code that moves the interpreter's stack pointer, with the size of the frame before it. */
static const struct stretch {
    struct byte_pattern code;
    int32_t frame_size;
} stretches[] = {
    /* push %rbp, %rbx, %r15, %r14; sub $40, %rsp */
    {PATTERN("\x55\x53\x41\x57\x41\x56\x48\x83\xec\x28"), WORD},
    /* The reverse, and ret. */
    {PATTERN("\x48\x83\xc4\x28\x41\x5e\x41\x5f\x5b\x5d\xc3"), INTERPRETER_FRAME},
    /* sub $16, %rsp; save %r12 and %r13; jump to a trace */
    {PATTERN("\x48\x83\xec\x10\x4c\x89\x64\x24\x10\x4c\x89\x6c\x24\x08\xff\xe0"),
     INTERPRETER_FRAME},
};

static struct rule rule_of_size(int32_t size)
{
    return (struct rule){size, -WORD, -2 * WORD, size > WORD ? RULE_FP_SAVED : 0, RULE_SIMPLE, 0};
}

static bool has_code(struct image *image, uint64_t address, struct byte_pattern pattern)
{
    pk_cursor code = image_code(image, address);
    return takes_pattern(&code, pattern);
}

static int64_t sp_change(const struct instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind == EFFECT_SET && instruction->effects[i].target == ROLE_SP)
            return instruction->effects[i].offset;
    return 0;
}

static bool falls_through(const struct instruction *instruction)
{
    return instruction->flow != FLOW_JUMP && instruction->flow != FLOW_RETURN &&
           instruction->flow != FLOW_UNKNOWN;
}

/* How far the code from `start` to `end` lowers the stack pointer. False if it jumps away. */
static bool find_growth(struct image *image, uint64_t start, uint64_t end, int32_t *growth)
{
    int64_t sum = 0;
    while (start < end) {
        struct instruction instruction = x86_decode(image_code(image, start));
        if (!falls_through(&instruction))
            return false;
        sum -= sp_change(&instruction);
        start += instruction.size;
    }
    *growth = (int16_t)sum;
    return start == end && *growth == sum;
}

/* ---- Traces ---- */

static bool leads_to_exit(struct image *image, uint64_t address)
{
    PK_AUTO_VECTOR pk_numbers pending = {0};
    pk_push(&pending, address);
    /* The nearest targets go first, since a trace is most often left by a guard. */
    unsigned budget = SEARCH_BUDGET;
    for (uint32_t i = 0; i < pending.count; i++) {
        address = pending.rows[i];
        if (has_code(image, address, exit_handler) || has_code(image, address, exit_to_interpreter))
            return true;
        for (bool goes_on = true; goes_on; budget--) {
            struct instruction instruction = x86_decode(image_code(image, address));
            if (!budget || instruction.flow == FLOW_RETURN)
                return false;
            uint64_t target = address + instruction.distance;
            if ((instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH) &&
                !memmem(pending.rows, pending.count * sizeof target, &target, sizeof target))
                pk_push(&pending, target);
            address += instruction.size;
            goes_on = falls_through(&instruction);
        }
    }
    return false;
}

/* The last `add $N, %rsp` before an address, or 0. */
static uint64_t find_adjustment(struct image *image, uint64_t address)
{
    const size_t overlap = 2;
    for (uint64_t end = address; address - end < TRACE_SIZE_MAX;) {
        /* The page before may not be mapped. */
        size_t size = PK_MIN(READ_SIZE, (end - overlap - 1) % SMALLEST_PAGE + overlap + 1);
        pk_cursor code = image_code_before(image, end, size);
        const uint8_t *bytes = pk_cursor_bytes(&code, size);
        if (!bytes)
            break;
        for (size_t i = size - overlap; i-- > 0;)
            if (bytes[i] == 0x48 && (bytes[i + 1] | 2) == 0x83 && bytes[i + 2] == 0xc4)
                return end - size + i;
        end -= size - overlap;
    }
    return 0;
}

/* Whether the instruction at that address jumps back into the code that leads to it. */
static bool closes_loop(struct image *image, uint64_t address)
{
    struct instruction instruction = x86_decode(image_code(image, address));
    int32_t growth;
    return (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH) &&
           instruction.distance < 0 &&
           find_growth(image, address + instruction.distance, address, &growth);
}

/*
 * The guard of another trace that jumps to the code leading to `address`, or 0. Traces are written
 * downwards, so a parent lies beyond the `end` of its side trace.
 */
static uint64_t find_parent_guard(struct image *image, uint64_t address, uint64_t end,
                                  int32_t *growth)
{
    for (uint64_t guard = end; guard - end < CODE_AREA_SIZE; guard++) {
        pk_cursor code = image_code(image, guard);
        const uint8_t *bytes = pk_cursor_bytes(&code, GUARD_SIZE);
        if (!bytes)
            break;
        if (bytes[0] != 0x0f || (bytes[1] & 0xf0) != 0x80)
            continue;
        uint64_t target = guard + x86_decode(image_code(image, guard)).distance;
        if (address - target < TRACE_SIZE_MAX && find_growth(image, target, address, growth))
            return guard;
    }
    return 0;
}

/*
 * A trace that jumps on to other code first gives back all its room. One that loops never does: it
 * has what it took at its start, and what its parent had if it is a side trace.
 */
static bool find_room(struct image *image, uint64_t address, unsigned parents_left, int32_t *room)
{
    uint64_t end = address;
    uint64_t before_end = address;
    struct instruction last;
    bool adjusts = false;
    for (; last = x86_decode(image_code(image, end)), falls_through(&last); end += last.size) {
        /* Only the stubs that lead to the exit handler push. */
        if (end - address > TRACE_SIZE_MAX || sp_change(&last) % STACK_ALIGNMENT)
            return false;
        adjusts |= sp_change(&last) != 0;
        before_end = end;
    }
    bool is_stub = (last.size == SHORT_JUMP_SIZE && last.distance > 0) ||
                   has_code(image, end + last.distance, exit_handler);
    if (last.flow != FLOW_JUMP || is_stub)
        return false;
    int32_t growth = 0;
    bool loops = closes_loop(image, before_end) || closes_loop(image, end);
    uint64_t guard = loops ? find_parent_guard(image, address, end, &growth) : 0;
    if (guard) {
        bool found = parents_left && find_room(image, guard, parents_left - 1, room);
        *room += growth;
        return found;
    }
    if (adjusts) {
        bool found = find_growth(image, address, end, &growth);
        *room = PK_MAX(-growth, 0);
        return found;
    }
    uint64_t start = find_adjustment(image, address);
    *room = start && find_growth(image, start, address, &growth) ? PK_MAX(growth, 0) : 0;
    return true;
}

bool luajit_trace_rule(struct image *image, uint64_t address, struct rule *rule)
{
    int32_t room = 0;
    if (image->machine->elf_machine != EM_X86_64 || !leads_to_exit(image, address))
        return false;
    *rule = find_room(image, address, PARENTS_MAX, &room)
                ? rule_of_size(TRACE_FRAME + room)
                : (struct rule){.kind = RULE_UNKNOWN_SIZE};
    return true;
}

/* ---- The interpreter ---- */

/* Here only the lua_State, which is not on the stack, knows where the interpreter's frame is. */
static bool is_in_exit_handler(struct image *image, uint64_t address)
{
    pk_cursor code = image_code_before(image, address + exit_handler.size, EXIT_HANDLER_SIZE_MAX);
    size_t size = pk_cursor_left(&code);
    const uint8_t *start = memmem(code.next, size, exit_handler.bytes, exit_handler.size);
    return start && !memmem(start, code.next + size - exit_handler.size - start, exit_end.bytes,
                            exit_end.size);
}

static bool find_stretch_rule(struct image *image, uint64_t address, const struct stretch *stretch,
                              struct rule *rule)
{
    size_t reach = stretch->code.size - 1;
    pk_cursor code = image_code(image, address - reach);
    size_t size = PK_MIN(pk_cursor_left(&code), reach + stretch->code.size);
    const uint8_t *found = memmem(code.next, size, stretch->code.bytes, stretch->code.size);
    int32_t growth;
    if (!found || !find_growth(image, address - reach + (found - code.next), address, &growth))
        return false;
    *rule = rule_of_size(stretch->frame_size + growth);
    return true;
}

void luajit_correct_rule(struct image *image, uint64_t address, struct rule *rule)
{
    if (image->machine->elf_machine != EM_X86_64 || rule->kind != RULE_SIMPLE ||
        rule->flags != (RULE_FROM_CFI | RULE_FP_SAVED) || rule->cfa_offset != INTERPRETER_FRAME ||
        rule->fp_offset != -2 * WORD)
        return;
    if (has_code(image, address, exit_to_interpreter))
        *rule = rule_of_size(TRACE_FRAME);
    else if (is_in_exit_handler(image, address))
        *rule = (struct rule){.kind = RULE_UNKNOWN_SIZE};
    else
        for (size_t i = 0; i < PK_COUNT_OF(stretches); i++)
            if (find_stretch_rule(image, address, &stretches[i], rule))
                return;
}
