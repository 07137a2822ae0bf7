#include "emulate.h"

#include "base/table.h"
#include "cfi.h"

#define INSTRUCTION_BUDGET 16384
#define FUNCTION_ALIGNMENT 16
#define START_DISTANCE_MAX 512
#define PUSH_DISTANCE_MAX 4096
#define FUNCTION_REST_MAX 4096

/* The initial value of register `origin` plus `offset`; if `loaded`, the word at that address. */
struct value {
    int64_t offset;
    enum role origin; /* ROLE_OTHER if nothing is known */
    bool loaded;
};

/* The first store of a register in the present frame. */
struct spill {
    struct value slot;
    struct value value;
};

/* One way through the code. */
struct path {
    uint64_t address;
    struct value registers[ROLE_COUNT];
    struct spill spills[ROLE_COUNT];
    bool has_set_fp; /* it has set the frame pointer from the stack pointer */

    /* After a call that never returns, a path runs into the next function. These notice it. */
    bool called;
    bool just_called;
    bool saw_function_start;
    int64_t sp_at_call; /* the highest stack pointer at a call */
};

struct emulator {
    struct image *image;
    struct extent function; /* empty if unknown */
    uint64_t goal;          /* 0 to seek a return */
    bool reads_tables;      /* see return_by_table */
    unsigned budget;
    PK_VECTOR(struct path) pending;
    PK_TABLE(struct { uint64_t key; }) visited;
};

static const struct value unknown = {.origin = ROLE_OTHER};

static struct value initial_value(enum role role)
{
    return (struct value){.origin = role};
}

static bool is_address(struct value value)
{
    return value.origin != ROLE_OTHER && value.origin != ROLE_LR && !value.loaded;
}

static bool same_value(struct value a, struct value b)
{
    return a.origin != ROLE_OTHER && a.origin == b.origin && a.offset == b.offset &&
           a.loaded == b.loaded;
}

static struct path path_from(uint64_t address)
{
    struct path path = {.address = address};
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        path.registers[role] = initial_value(role);
        path.spills[role] = (struct spill){unknown, unknown};
    }
    return path;
}

static struct instruction decode_at(struct image *image, uint64_t address)
{
    return encoding_at(image->machine, address)->decode(image_code(image, address));
}

/* ---- Following instructions ---- */

static struct value load(const struct path *path, struct value address)
{
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (same_value(path->spills[role].slot, address))
            return path->spills[role].value;
    address.loaded = true;
    return address;
}

static void apply_effect(struct path *path, const struct effect *effect)
{
    struct value operand = unknown;
    if (effect->base != ROLE_OTHER && is_address(path->registers[effect->base])) {
        operand = path->registers[effect->base];
        operand.offset += effect->offset;
    }
    struct value *target = &path->registers[effect->target];
    path->has_set_fp |= effect->kind == EFFECT_SET && effect->base == ROLE_SP &&
                        (effect->target == ROLE_FP || effect->target == ROLE_THUMB_FP);
    if (effect->kind == EFFECT_SET)
        *target = operand;
    else if (effect->kind == EFFECT_LOAD)
        *target = load(path, operand);
    else if (!is_address(path->spills[effect->target].slot))
        path->spills[effect->target] = (struct spill){operand, *target};
}

static void apply_effects(struct path *path, const struct instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->effect_count; i++)
        apply_effect(path, &instruction->effects[i]);
}

static bool is_call(const struct instruction *instruction)
{
    return instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL;
}

static int64_t change_of_sp(const struct instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->effect_count; i++) {
        const struct effect *effect = &instruction->effects[i];
        if (effect->kind == EFFECT_SET && effect->target == ROLE_SP && effect->base == ROLE_SP)
            return effect->offset;
    }
    return 0;
}

/* After a tail call, the next function saves the registers anew. */
static void forget_popped(struct path *path, struct value old_sp)
{
    struct value sp = path->registers[ROLE_SP];
    for (enum role role = 0; role < ROLE_COUNT && sp.offset > old_sp.offset; role++) {
        struct value *slot = &path->spills[role].slot;
        if (slot->origin == sp.origin && slot->offset < sp.offset)
            *slot = unknown;
    }
}

static void note_call(struct path *path)
{
    struct value sp = path->registers[ROLE_SP];
    if (sp.origin != ROLE_SP || sp.loaded)
        return;
    path->sp_at_call = path->called ? PK_MAX(path->sp_at_call, sp.offset) : sp.offset;
    path->called = path->just_called = true;
}

static void execute(struct path *path, const struct instruction *instruction)
{
    if (path->just_called)
        path->saw_function_start |=
            instruction->flow == FLOW_PADDING || path->address % FUNCTION_ALIGNMENT == 0;
    path->just_called = false;
    struct value old_sp = path->registers[ROLE_SP];
    apply_effects(path, instruction);
    forget_popped(path, old_sp);
    path->saw_function_start |= path->called && path->registers[ROLE_SP].offset < path->sp_at_call;
    if (is_call(instruction))
        note_call(path);
    path->address += instruction->size;
}

static void add_target(struct emulator *emulator, struct path path, uint64_t target)
{
    bool outside = target < emulator->function.start || target >= emulator->function.end;
    bool added = false;
    if (!emulator->goal || !outside)
        pk_table_put(&emulator->visited, &target, &added);
    path.address = target;
    if (added)
        pk_push(&emulator->pending, path);
}

static enum role base_of(struct rule rule)
{
    return rule.flags & RULE_FROM_THUMB_FP ? ROLE_THUMB_FP
           : rule.flags & RULE_FROM_FP     ? ROLE_FP
                                           : ROLE_SP;
}

/* Arm32's tables hold at each call, so there a path that has made one can leave by their rule. */
static bool return_by_table(struct image *image, struct path *path)
{
    uint64_t call = instruction_at(image->machine, path->address, false);
    PK_AUTO_FREE Dwarf_Frame *frame = image_frame(image, call);
    struct rule rule = frame ? cfi_rule(image->machine, frame) : (struct rule){0};
    if ((!frame && !exidx_rule(&image->exidx, call, &rule)) || rule.kind != RULE_SIMPLE ||
        (rule.flags & RULE_RETURN_IN_LR))
        return false;
    const int64_t offsets[ROLE_COUNT] = {
        [ROLE_FP] = rule.flags & RULE_FP_SAVED ? rule.fp_offset : 0,
        [ROLE_LR] = rule.return_offset,
        [ROLE_THUMB_FP] = (int64_t)rule.thumb_fp_slot * image->machine->word_size};
    apply_effect(path, &(struct effect){EFFECT_SET, ROLE_SP, base_of(rule), rule.cfa_offset});
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (offsets[role])
            apply_effect(path, &(struct effect){EFFECT_LOAD, role, ROLE_SP, offsets[role]});
    return true;
}

/* An indirect jump is a tail call, and no switch, once the frame has been popped. */
static bool is_tail_call(struct image *image, const struct path *path)
{
    for (unsigned size = 2; size <= 4; size += 2) {
        struct instruction before = decode_at(image, path->address - size);
        if (before.size == size && before.flow == FLOW_NEXT && change_of_sp(&before) > 0)
            return true;
    }
    return path->registers[ROLE_LR].loaded;
}

/*
 * Runs one path, and queues the targets of its branches. True if it reaches the goal or, without a
 * goal, a return.
 */
static bool follow(struct emulator *emulator, struct path *path)
{
    for (; emulator->budget; emulator->budget--) {
        uint64_t address = path->address;
        if (emulator->goal && address == emulator->goal)
            return true;
        struct instruction instruction = decode_at(emulator->image, address);
        if (instruction.skip)
            add_target(emulator, *path, address + instruction.skip);
        if (instruction.flow == FLOW_UNKNOWN)
            return false;
        if (instruction.flow == FLOW_RETURN || instruction.flow == FLOW_INDIRECT_JUMP) {
            apply_effects(path, &instruction);
            return !emulator->goal &&
                   (instruction.flow == FLOW_RETURN || is_tail_call(emulator->image, path));
        }
        execute(path, &instruction);
        if (emulator->reads_tables && is_call(&instruction) &&
            return_by_table(emulator->image, path))
            return true;
        if (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH)
            add_target(emulator, *path, address + instruction.distance);
        if (instruction.flow == FLOW_JUMP ||
            (path->address == emulator->function.end && path->address != emulator->goal))
            return false;
    }
    return false;
}

static bool next_finished_path(struct emulator *emulator, struct path *path)
{
    while (emulator->pending.count && emulator->budget) {
        *path = emulator->pending.rows[--emulator->pending.count];
        if (follow(emulator, path))
            return true;
    }
    return false;
}

static struct emulator emulator_start(struct image *image, struct extent function, struct path path,
                                      uint64_t goal)
{
    struct emulator emulator = {image, function, goal, .budget = INSTRUCTION_BUDGET};
    pk_push(&emulator.pending, path);
    return emulator;
}

static void emulator_end(struct emulator *emulator)
{
    pk_vector_clear(&emulator->pending);
    pk_table_clear(&emulator->visited);
}

/* ---- Making rules ---- */

/* What a call itself leaves on the stack. */
static int64_t pushed_by_call(const struct machine *machine)
{
    return has_link_register(machine) ? 0 : machine->word_size;
}

static bool slot_offset(struct value slot, struct value cfa, int32_t *offset)
{
    *offset = (int32_t)(slot.offset - cfa.offset);
    return slot.origin == cfa.origin && fits_in_rule(slot.offset - cfa.offset) && *offset < 0;
}

/* `callers` has the caller's registers: either still in place, or loaded from the stack. */
static bool set_saved_offsets(const struct machine *machine, struct value cfa,
                              const struct value callers[ROLE_COUNT], struct rule *rule)
{
    struct value fp = callers[ROLE_FP], lr = callers[ROLE_LR], thumb_fp = callers[ROLE_THUMB_FP];
    if (fp.loaded && slot_offset(fp, cfa, &rule->fp_offset))
        rule->flags |= RULE_FP_SAVED;
    else if (!same_value(fp, initial_value(ROLE_FP)))
        return false;

    /* r7 may also wait in another register, since it holds the number of a system call. */
    int32_t offset;
    if (thumb_fp.loaded && slot_offset(thumb_fp, cfa, &offset) &&
        !set_thumb_fp_offset(rule, offset))
        return false;

    if (!has_link_register(machine))
        rule->return_offset = -(int32_t)machine->word_size;
    else if (same_value(lr, initial_value(ROLE_LR)))
        rule->flags |= RULE_RETURN_IN_LR;
    else
        return lr.loaded && slot_offset(lr, cfa, &rule->return_offset);
    return true;
}

static uint16_t flag_of_base(enum role base)
{
    return base == ROLE_THUMB_FP ? RULE_FROM_THUMB_FP : base == ROLE_FP ? RULE_FROM_FP : 0;
}

static bool left_its_function(const struct emulator *emulator, const struct path *path)
{
    struct value sp = path->registers[ROLE_SP];
    if (!path->called || sp.origin != ROLE_SP)
        return false;
    return sp.offset < path->sp_at_call ||
           (sp.offset == path->sp_at_call && path->saw_function_start && !emulator->function.end);
}

/* The rule for the start of a path that has reached a return. */
static bool rule_at_return(const struct machine *machine, const struct path *path,
                           struct rule *rule)
{
    struct value cfa = path->registers[ROLE_SP];
    if (!is_address(cfa) || cfa.offset < 0 || !fits_in_rule(cfa.offset + machine->word_size))
        return false;
    cfa.offset += pushed_by_call(machine);
    *rule = (struct rule){.cfa_offset = (int32_t)cfa.offset, .flags = flag_of_base(cfa.origin)};
    return set_saved_offsets(machine, cfa, path->registers, rule);
}

static struct value callers_value(const struct machine *machine, const struct path *path,
                                  enum role role)
{
    struct spill spill = path->spills[role];
    bool is_spilled = same_value(spill.value, initial_value(role));
    /* Arm32's decoders do not notice every write to a register, so there the slot is surer. */
    if (same_value(path->registers[role], initial_value(role)) &&
        !(is_arm32(machine) && is_spilled && is_address(spill.slot)))
        return path->registers[role];
    spill.slot.loaded = true;
    return is_spilled ? spill.slot : unknown;
}

static enum role base_at_goal(const struct machine *machine, const struct path *path)
{
    bool knows_sp = is_address(path->registers[ROLE_SP]);
    if (!knows_sp && encoding_at(machine, path->address) != machine)
        return ROLE_THUMB_FP;
    bool fp_is_set = same_value(path->registers[ROLE_FP], path->spills[ROLE_FP].slot);
    return fp_is_set || !knows_sp ? ROLE_FP : ROLE_SP;
}

/* The rule for the end of a path that began at the function's start. */
static bool rule_at_goal(const struct machine *machine, const struct path *path, struct rule *rule)
{
    enum role from = base_at_goal(machine, path);
    struct value base = path->registers[from];
    struct value cfa = {pushed_by_call(machine), ROLE_SP, false};
    if (base.origin != ROLE_SP || base.loaded || base.offset > 0 ||
        !fits_in_rule(cfa.offset - base.offset))
        return false;
    *rule = (struct rule){.cfa_offset = (int32_t)(cfa.offset - base.offset),
                          .flags = flag_of_base(from)};
    struct value callers[ROLE_COUNT];
    for (enum role role = 0; role < ROLE_COUNT; role++)
        callers[role] = callers_value(machine, path, role);
    return set_saved_offsets(machine, cfa, callers, rule);
}

static bool emulate_to_return(struct image *image, struct extent function, uint64_t address,
                              bool interrupted, struct rule *rule)
{
    if (address == function.end)
        return false;
    struct path path = path_from(address);
    if (!interrupted) {
        path.registers[ROLE_LR] = unknown;
        note_call(&path);
    }
    PK_AUTO(emulator_end) struct emulator emulator = emulator_start(image, function, path, 0);
    emulator.reads_tables = interrupted && is_arm32(image->machine);
    while (next_finished_path(&emulator, &path))
        if (!left_its_function(&emulator, &path) && rule_at_return(image->machine, &path, rule))
            return true;
    return false;
}

static bool emulate_from_start(struct image *image, struct extent function, uint64_t goal,
                               struct path *path)
{
    *path = path_from(function.start);
    PK_AUTO(emulator_end) struct emulator emulator = emulator_start(image, function, *path, goal);
    return next_finished_path(&emulator, path);
}

unsigned flows_before(struct image *image, uint64_t address)
{
    const struct machine *machine = encoding_at(image->machine, address);
    unsigned flows = 0;
    pk_cursor code = image_code_before(image, address, machine->instruction_size_max);
    for (; pk_cursor_left(&code) >= machine->instruction_alignment;
         pk_cursor_bytes(&code, machine->instruction_alignment)) {
        struct instruction instruction = machine->decode(code);
        if (instruction.size == pk_cursor_left(&code) && instruction.flow != FLOW_UNKNOWN)
            flows |= 1U << instruction.flow;
    }
    return flows;
}

static bool rule_from_start(struct image *image, struct extent function, uint64_t address,
                            struct rule *rule)
{
    struct path path;
    return emulate_from_start(image, function, address, &path) &&
           rule_at_goal(image->machine, &path, rule);
}

/*
 * Guesses the start of a function that never returns and has no symbol, such as the one in musl
 * that calls main. Only from the true start is the stack aligned at the call; from a later block it
 * is a word short.
 */
static bool rule_from_likely_start(struct image *image, uint64_t return_address, struct rule *rule)
{
    const unsigned ends =
        1U << FLOW_RETURN | 1U << FLOW_JUMP | 1U << FLOW_CALL | 1U << FLOW_PADDING;
    const unsigned step = image->machine->instruction_alignment;
    for (uint64_t distance = step; distance < START_DISTANCE_MAX; distance += step) {
        struct extent function = {return_address - distance, return_address};
        if ((flows_before(image, function.start) & ends) &&
            rule_from_start(image, function, return_address, rule) &&
            rule->cfa_offset % STACK_ALIGNMENT == 0 && !(rule->flags & RULE_RETURN_IN_LR))
            return true;
    }
    return false;
}

static bool stores_lr(const struct instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind == EFFECT_STORE &&
            instruction->effects[i].target == ROLE_LR)
            return true;
    return false;
}

/*
 * The same on Arm32, where a function that calls has pushed its link register, after at most one
 * instruction that makes room for its arguments.
 */
static bool rule_from_last_push(struct image *image, uint64_t return_address, struct rule *rule)
{
    const unsigned step = encoding_at(image->machine, return_address)->instruction_alignment;
    for (uint64_t distance = step; distance < PUSH_DISTANCE_MAX; distance += step) {
        struct extent function = {return_address - distance, return_address + FUNCTION_REST_MAX};
        struct instruction push = decode_at(image, function.start);
        if (change_of_sp(&push) >= 0 || !stores_lr(&push))
            continue;
        struct instruction earlier = decode_at(image, function.start - step);
        function.start -= change_of_sp(&earlier) < 0 ? step : 0;
        return rule_from_start(image, function, return_address, rule);
    }
    return false;
}

/*
 * Arm32 puts constants after a call that never returns, and they can read as a way to a return. So
 * the way from the start is the surer one, unless a frame pointer shows that the frame can grow.
 */
static bool rule_of_fixed_frame(struct image *image, struct extent function, uint64_t address,
                                struct rule *rule)
{
    struct path path;
    return function.end && emulate_from_start(image, function, address, &path) &&
           !path.has_set_fp && rule_at_goal(image->machine, &path, rule);
}

bool emulate_ahead(struct image *image, uint64_t address, struct rule *rule)
{
    struct extent function = image_function(image, address);
    return emulate_to_return(image, function, address, true, rule);
}

bool emulate_rule(struct image *image, uint64_t address, bool interrupted, struct rule *rule)
{
    if (!image->machine->can_emulate)
        return false;
    struct extent function =
        image_function(image, instruction_at(image->machine, address, interrupted));
    if ((is_arm32(image->machine) && rule_of_fixed_frame(image, function, address, rule)) ||
        emulate_to_return(image, function, address, interrupted, rule))
        return true;
    if (function.end)
        return rule_from_start(image, function, address, rule);
    if (interrupted || image->kind != IMAGE_FILE)
        return false;
    return is_arm32(image->machine) ? rule_from_last_push(image, address, rule)
                                    : rule_from_likely_start(image, address, rule);
}

bool emulate_frame_pointer_rule(struct image *image, uint64_t start, uint64_t address,
                                struct rule *rule)
{
    struct extent function = {start, address + FUNCTION_REST_MAX};
    return image->machine->can_emulate && rule_from_start(image, function, address, rule) &&
           (rule->flags & RULE_FROM_FP);
}

bool emulate_finds_no_frame_pointer(struct image *image, uint64_t address, bool interrupted)
{
    struct extent function =
        image_function(image, instruction_at(image->machine, address, interrupted));
    struct path path;
    return image->machine->can_emulate && function.end &&
           emulate_from_start(image, function, address, &path) && !path.has_set_fp &&
           !is_address(path.registers[ROLE_SP]);
}

bool emulate_reaches(struct image *image, uint64_t from, uint64_t end, uint64_t to)
{
    struct path path;
    return emulate_from_start(image, (struct extent){from, end}, to, &path);
}
