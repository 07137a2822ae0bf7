#include "emulate.h"

#define SUBROUTINE_DISTANCE 10 /* a call and a jump */
#define SLOT_LIMIT 10
#define RULE_LIMIT 4096
#define RECENT_RULES 64 /* how far back to look for an equal rule */

/* What is known of a byte of code. */
enum mark {
    MARK_UNSEEN,
    MARK_SEEN,       /* it is within an instruction, or waits to be followed */
    MARK_FIRST_RULE, /* plus an index into the rules */
    MARK_AFTER_CALL = 1 << 15
};

enum origin {
    UNKNOWN,
    RETURN_ADDRESS,
    CALLER_FP,
    CALLER_SP,
    METHOD,
    FRAME,
    FIRST_SP /* a stack pointer of unknown value. Each later one gets a higher number */
};

struct value {
    uint32_t origin;
    int32_t offset;
};

struct slot {
    struct value address, content;
};

struct state {
    struct value registers[ROLE_X86_END];
    struct slot slots[SLOT_LIMIT]; /* oldest first */
    uint32_t slot_count;
};

struct branch {
    uint32_t target;
    uint32_t state;
};

struct emulator {
    const struct emulation *input;
    struct rule_map *map;
    uint32_t last_origin;
    PK_VECTOR(struct state) states;
    PK_VECTOR(struct branch) pending; /* by falling target */
};

/* ---- Values ---- */

static struct value value_of(enum origin origin)
{
    return (struct value){.origin = origin};
}

static struct value plus(struct value value, int64_t offset)
{
    int64_t sum = value.offset + offset;
    /* So the difference of two offsets cannot overflow. */
    if (!value.origin || sum > INT32_MAX / 2 || sum < INT32_MIN / 2)
        return value_of(UNKNOWN);
    return (struct value){value.origin, (int32_t)sum};
}

static struct slot *slot_at(struct state *state, struct value address)
{
    for (struct slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (slot->address.origin == address.origin && slot->address.offset == address.offset)
            return slot;
    return NULL;
}

static bool store(struct state *state, struct value address, struct value content)
{
    if (!address.origin || !content.origin)
        return false;
    struct slot *slot = slot_at(state, address);
    if (!slot && state->slot_count < SLOT_LIMIT)
        slot = &state->slots[state->slot_count++];
    if (slot)
        *slot = (struct slot){address, content};
    return slot;
}

static void forget_popped(struct state *state)
{
    struct value sp = state->registers[ROLE_SP];
    uint32_t kept = 0;
    for (struct slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (slot->address.origin != sp.origin || slot->address.offset >= sp.offset)
            state->slots[kept++] = *slot;
    state->slot_count = kept;
}

/* Returns whether the state has changed. */
static bool apply(struct emulator *emulator, struct state *state, const struct effect *effect)
{
    struct value operand = plus(state->registers[effect->base], effect->offset);
    struct value *target = &state->registers[effect->target];
    if (effect->kind == EFFECT_STORE)
        return store(state, operand, *target);
    if (effect->kind == EFFECT_LOAD) {
        const struct slot *slot = slot_at(state, operand);
        operand = slot ? slot->content : value_of(UNKNOWN);
    }
    if (!operand.origin && !target->origin)
        return false;
    *target = operand;
    if (effect->target == ROLE_SP) {
        if (!operand.origin)
            target->origin = ++emulator->last_origin;
        forget_popped(state);
    }
    return true;
}

static void forget_scratch_registers(struct state *state)
{
    const unsigned scratch = 0x0fc7; /* rax, rcx, rdx, rsi, rdi, and r8 to r11 */
    for (unsigned number = 0; scratch >> number; number++)
        if (scratch >> number & 1)
            state->registers[ROLE_X86 + number] = value_of(UNKNOWN);
}

static struct state state_at(enum start start, uint32_t frame_size)
{
    struct state state = {0};
    struct value *sp = &state.registers[ROLE_SP];
    struct value *fp = &state.registers[ROLE_FP];
    if (start == START_INTERPRETING) {
        *sp = value_of(FIRST_SP);
        *fp = value_of(FRAME);
        store(&state, plus(*fp, SLOT_RETURN), value_of(RETURN_ADDRESS));
        store(&state, plus(*fp, SLOT_CALLER_FP), value_of(CALLER_FP));
        store(&state, plus(*fp, SLOT_CALLER_SP), value_of(CALLER_SP));
        store(&state, plus(*fp, SLOT_METHOD), value_of(METHOD));
    } else if (start == START_COMPILED_BODY) {
        *sp = plus(value_of(CALLER_SP), -(int64_t)frame_size);
        store(&state, (struct value){CALLER_SP, -WORD}, value_of(RETURN_ADDRESS));
        store(&state, (struct value){CALLER_SP, -2 * WORD}, value_of(CALLER_FP));
    } else if (start == START_THROWN) {
        *sp = value_of(CALLER_SP);
        *fp = value_of(CALLER_FP);
        state.registers[ROLE_THROWING_PC] = value_of(RETURN_ADDRESS);
    } else {
        *sp = (struct value){CALLER_SP, -WORD};
        *fp = value_of(CALLER_FP);
        if (start == START_METHOD_ENTRY) {
            *sp = value_of(FIRST_SP);
            state.registers[ROLE_CALLER_SP] = value_of(CALLER_SP);
            state.registers[ROLE_METHOD] = value_of(METHOD);
        }
        store(&state, *sp, value_of(RETURN_ADDRESS));
    }
    return state;
}

/* ---- Rules ---- */

static struct place in_register(const struct state *state, enum role role, enum origin wanted)
{
    struct value value = state->registers[role];
    if (value.origin != wanted)
        return (struct place){0};
    return (struct place){PLACE_REGISTER, role, .addend = -value.offset};
}

static struct place in_slot(const struct state *state, enum place_kind kind, enum role role,
                            enum origin wanted)
{
    struct value base = kind == PLACE_SLOT ? state->registers[role] : value_of(CALLER_SP);
    for (const struct slot *slot = state->slots; slot < state->slots + state->slot_count; slot++)
        if (slot->content.origin == wanted && slot->address.origin == base.origin)
            return (struct place){kind, role, slot->address.offset - base.offset,
                                  -slot->content.offset};
    return (struct place){0};
}

/*
 * The stack comes before the other registers: only the innermost frame has those, and the decoder
 * does not know of every instruction that writes to them.
 */
static struct place locate(const struct state *state, bool prefers_fp, enum origin wanted)
{
    const enum role bases[] = {prefers_fp ? ROLE_FP : ROLE_SP, prefers_fp ? ROLE_SP : ROLE_FP};
    struct place place = {0};
    for (size_t i = 0; i < PK_COUNT_OF(bases) && !place.kind && wanted == CALLER_SP; i++)
        place = in_register(state, bases[i], wanted);
    for (size_t i = 0; i < PK_COUNT_OF(bases) && !place.kind; i++)
        place = in_slot(state, PLACE_SLOT, bases[i], wanted);
    if (!place.kind && wanted != CALLER_SP)
        place = in_slot(state, PLACE_CALLERS_SLOT, ROLE_SP, wanted);
    for (enum role role = 0; role < ROLE_X86_END && !place.kind; role++)
        place = in_register(state, role, wanted);
    return place;
}

static struct rule rule_of(const struct state *state, bool prefers_fp)
{
    return (struct rule){locate(state, prefers_fp, CALLER_SP),
                         locate(state, prefers_fp, RETURN_ADDRESS),
                         locate(state, prefers_fp, CALLER_FP), locate(state, prefers_fp, METHOD)};
}

struct rule fixed_rule(uint32_t size)
{
    struct state state = state_at(size == WORD ? START_CALLED : START_COMPILED_BODY, size);
    return rule_of(&state, false);
}

struct rule interpreter_rule(void)
{
    struct state state = state_at(START_INTERPRETING, 0);
    return rule_of(&state, true);
}

static uint16_t mark_for(struct emulator *emulator, const struct state *state)
{
    struct rule rule = rule_of(state, emulator->input->prefers_fp);
    __auto_type rules = &emulator->map->rules;
    for (uint32_t back = 1; back <= PK_MIN(rules->count, RECENT_RULES); back++)
        if (!memcmp(&rules->rows[rules->count - back], &rule, sizeof rule))
            return MARK_FIRST_RULE + rules->count - back;
    if (rules->count == RULE_LIMIT)
        return MARK_SEEN;
    pk_push(rules, rule);
    return MARK_FIRST_RULE + rules->count - 1;
}

/* ---- Following the code ---- */

static bool is_unseen(const struct rule_map *map, uint64_t offset)
{
    return offset < map->marks.count && !(map->marks.rows[offset] & ~MARK_AFTER_CALL);
}

static void set_mark(struct rule_map *map, uint64_t offset, uint16_t mark)
{
    map->marks.rows[offset] = (map->marks.rows[offset] & MARK_AFTER_CALL) | mark;
}

/* The first way to an instruction gives its state. */
static void add_branch(struct emulator *emulator, uint64_t target, const struct state *state)
{
    if (!is_unseen(emulator->map, target))
        return;
    set_mark(emulator->map, target, MARK_SEEN);
    uint32_t count = emulator->states.count;
    if (!count || memcmp(&emulator->states.rows[count - 1], state, sizeof *state) != 0)
        pk_push(&emulator->states, *state);
    struct branch *branch = pk_extend(&emulator->pending, 1);
    for (; branch > emulator->pending.rows && branch[-1].target < target; branch--)
        *branch = branch[-1];
    *branch = (struct branch){target, emulator->states.count - 1};
}

/* The interpreter calls the VM from a subroutine, which lies behind a jump that skips it. */
static void add_subroutine(struct emulator *emulator, uint64_t target, struct state state)
{
    state.registers[ROLE_SP] = plus(state.registers[ROLE_SP], -WORD);
    add_branch(emulator, target, &state);
}

static void follow(struct emulator *emulator, uint64_t offset, struct state state)
{
    struct rule_map *map = emulator->map;
    uint16_t mark = mark_for(emulator, &state);
    do {
        struct instruction instruction =
            x86_decode_all(pk_cursor_from(emulator->input->code, offset));
        set_mark(map, offset, mark);
        for (uint32_t i = 1; i < instruction.size && is_unseen(map, offset + i); i++)
            set_mark(map, offset + i, MARK_SEEN);
        enum flow flow = instruction.flow;
        if (flow == FLOW_JUMP || flow == FLOW_BRANCH)
            add_branch(emulator, offset + instruction.distance, &state);
        if (flow == FLOW_CALL && instruction.distance == SUBROUTINE_DISTANCE)
            add_subroutine(emulator, offset + instruction.distance, state);
        if (flow == FLOW_JUMP || flow == FLOW_RETURN || flow == FLOW_UNKNOWN)
            return;

        offset += instruction.size;
        bool changed = flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL;
        if (changed) {
            forget_scratch_registers(&state);
            if (offset < map->marks.count)
                map->marks.rows[offset] |= MARK_AFTER_CALL;
        }
        for (uint32_t i = 0; i < instruction.effect_count; i++)
            changed |= apply(emulator, &state, &instruction.effects[i]);
        if (changed)
            mark = mark_for(emulator, &state);
    } while (is_unseen(map, offset));
}

/*
 * Lowest first. Slow paths lie at the end, so a branch claims each of them before a call that never
 * returns can run into it.
 */
static void follow_branches(struct emulator *emulator)
{
    while (emulator->pending.count) {
        struct branch branch = emulator->pending.rows[--emulator->pending.count];
        follow(emulator, branch.target, emulator->states.rows[branch.state]);
    }
    emulator->states.count = 0;
}

static bool is_padding(uint8_t byte)
{
    return byte == 0x00 || byte == 0xcc || byte == 0xf4; /* nothing, int3 or hlt */
}

static bool may_start(const struct emulation *input, uint64_t offset)
{
    static const uint8_t prologue[] = {0x55, 0x48, 0x8b, 0xec}; /* push %rbp; mov %rsp, %rbp */
    pk_cursor code = pk_cursor_from(input->code, offset);
    if (input->at_rest != START_AT_PROLOGUE)
        return !is_padding(pk_cursor_u8(&code));
    const void *bytes = pk_cursor_bytes(&code, sizeof prologue);
    return bytes && !memcmp(bytes, prologue, sizeof prologue);
}

void rule_map_fill(struct rule_map *map, const struct emulation *emulation)
{
    struct emulator emulator = {emulation, map, .last_origin = FIRST_SP};
    pk_fill(&map->marks, pk_cursor_left(&emulation->code));

    struct state state = state_at(emulation->at_entries, emulation->frame_size);
    for (size_t i = 0; i < PK_COUNT_OF(emulation->entries); i++) {
        uint64_t entry = emulation->entries[i];
        while (entry < map->marks.count && !emulation->code.next[entry]) /* for alignment */
            entry++;
        add_branch(&emulator, entry, &state);
    }
    follow_branches(&emulator);

    state = state_at(emulation->at_rest, emulation->frame_size);
    for (uint64_t offset = emulation->rest_offset; emulation->at_rest && offset < map->marks.count;
         offset++) {
        if (is_unseen(map, offset) && may_start(emulation, offset)) {
            add_branch(&emulator, offset, &state);
            follow_branches(&emulator);
        }
    }
    pk_vector_clear(&emulator.states);
    pk_vector_clear(&emulator.pending);
}

void rule_map_clear(struct rule_map *map)
{
    pk_vector_clear(&map->rules);
    pk_vector_clear(&map->marks);
}

const struct rule *rule_map_find(const struct rule_map *map, uint64_t offset, bool is_return)
{
    uint16_t mark = offset < map->marks.count ? map->marks.rows[offset] : MARK_UNSEEN;
    if (is_return && !(mark & MARK_AFTER_CALL))
        return NULL;
    mark &= ~MARK_AFTER_CALL;
    return mark >= MARK_FIRST_RULE ? &map->rules.rows[mark - MARK_FIRST_RULE] : NULL;
}
