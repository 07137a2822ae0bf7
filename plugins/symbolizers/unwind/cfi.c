#include "cfi.h"

#include <dwarf.h>

enum register_rule_kind {
    REGISTER_UNDEFINED,
    REGISTER_SAME_VALUE,
    REGISTER_AT_OFFSET, /* in memory, at `offset` from the CFA */
    REGISTER_IS_CFA,    /* the CFA is its value */
    REGISTER_EXPRESSION
};

/* Where one of the caller's registers is. */
struct register_rule {
    enum register_rule_kind kind;
    int64_t offset;
    Dwarf_Op *operations; /* may point to `room` */
    size_t count;
    Dwarf_Op room[3];
};

static void find_register_rule(Dwarf_Frame *frame, unsigned number, struct register_rule *saved)
{
    saved->kind = REGISTER_EXPRESSION;
    saved->offset = 0;
    saved->count = 0;
    if (dwarf_frame_register(frame, (int)number, saved->room, &saved->operations, &saved->count))
        return;
    const Dwarf_Op *operations = saved->operations;
    if (saved->count == 0) {
        saved->kind = operations ? REGISTER_UNDEFINED : REGISTER_SAME_VALUE;
    } else if (saved->count <= 2 && operations[0].atom == DW_OP_call_frame_cfa) {
        if (saved->count == 1 || operations[1].atom == DW_OP_plus_uconst) {
            saved->kind = REGISTER_AT_OFFSET;
            saved->offset = saved->count == 1 ? 0 : (int64_t)operations[1].number;
        } else if (operations[1].atom == DW_OP_stack_value) {
            saved->kind = REGISTER_IS_CFA;
        }
    }
}

/* libdw calls undefined what a file does not mention, which compilers mean to be unchanged. */
static bool is_unmentioned(const struct register_rule *saved)
{
    return saved->kind == REGISTER_UNDEFINED || saved->kind == REGISTER_SAME_VALUE;
}

static bool is_small_slot(const struct register_rule *saved)
{
    return saved->kind == REGISTER_AT_OFFSET && fits_in_rule(saved->offset);
}

static bool reduce_cfa(const struct machine *machine, Dwarf_Frame *frame, struct rule *rule)
{
    Dwarf_Op *cfa;
    size_t count;
    if (dwarf_frame_cfa(frame, &cfa, &count) != 0 || count != 1 || cfa->atom != DW_OP_bregx ||
        !fits_in_rule((int64_t)cfa->number2))
        return false;
    rule->cfa_offset = (int32_t)cfa->number2;
    rule->flags |= cfa->number == machine->fp ? RULE_FROM_FP : 0;
    if (is_arm32(machine) && cfa->number == machine->thumb_fp)
        rule->flags |= RULE_FROM_THUMB_FP;
    return (rule->flags & (RULE_FROM_FP | RULE_FROM_THUMB_FP)) || cfa->number == machine->sp;
}

static bool reduce_thumb_fp(const struct machine *machine, Dwarf_Frame *frame, struct rule *rule)
{
    struct register_rule saved;
    find_register_rule(frame, machine->thumb_fp, &saved);
    return is_unmentioned(&saved) ||
           (is_small_slot(&saved) && set_thumb_fp_offset(rule, saved.offset));
}

struct rule cfi_rule(const struct machine *machine, Dwarf_Frame *frame)
{
    bool is_signal = false;
    unsigned return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    struct register_rule return_address;
    struct register_rule fp;
    struct register_rule sp;
    find_register_rule(frame, return_column, &return_address);
    find_register_rule(frame, machine->fp, &fp);
    find_register_rule(frame, machine->sp, &sp);

    struct rule full = {.kind = RULE_FULL_CFI, .flags = RULE_FROM_CFI};
    if (is_signal) {
        full.flags |= RULE_CALLER_INTERRUPTED | RULE_VALID_RETURN | RULE_SYNTHETIC_RETURN;
        return full;
    }
    if (return_address.kind == REGISTER_UNDEFINED && return_column == machine->return_column)
        return (struct rule){.kind = RULE_OUTERMOST, .flags = RULE_FROM_CFI};

    struct rule rule = {.return_offset = (int32_t)return_address.offset,
                        .fp_offset = (int32_t)fp.offset,
                        .flags = RULE_FROM_CFI | (is_small_slot(&fp) ? RULE_FP_SAVED : 0)};
    if (return_address.kind == REGISTER_SAME_VALUE && return_column == machine->return_column)
        rule.flags |= RULE_RETURN_IN_LR;
    else if (!is_small_slot(&return_address))
        return full;
    bool is_simple = (is_small_slot(&fp) || is_unmentioned(&fp)) &&
                     (sp.kind == REGISTER_IS_CFA || is_unmentioned(&sp)) &&
                     reduce_cfa(machine, frame, &rule) &&
                     (!is_arm32(machine) || reduce_thumb_fp(machine, frame, &rule));
    return is_simple ? rule : full;
}

bool cfi_begins_function(const struct machine *machine, Dwarf_Frame *frame, uint64_t address)
{
    Dwarf_Addr start;
    dwarf_frame_info(frame, &start, NULL, NULL);
    struct rule rule = cfi_rule(machine, frame);
    int32_t pushed = has_link_register(machine) ? 0 : (int32_t)machine->word_size;
    return start == address &&
           (rule.kind == RULE_OUTERMOST || (rule.kind == RULE_SIMPLE && rule.cfa_offset == pushed));
}

static enum outcome unchanged(const struct registers *registers, unsigned number, uint64_t *value)
{
    if (!register_known(registers, number))
        return LACKS_REGISTER;
    *value = registers->values[number];
    return FOUND;
}

static enum outcome restore_register(const struct machine *machine,
                                     const struct environment *environment,
                                     const struct register_rule *saved, unsigned number,
                                     uint64_t *value)
{
    if (is_unmentioned(saved))
        return unchanged(environment->registers, number, value);
    struct location location = {environment->cfa + saved->offset, false};
    if (saved->kind != REGISTER_AT_OFFSET) {
        enum outcome outcome = evaluate(saved->operations, saved->count, environment, &location);
        if (outcome != FOUND)
            return outcome;
    }
    *value = location.number;
    if (location.is_value)
        return FOUND;
    /* Compilers leave a register's rule as it is after an epilogue has popped it. */
    if (is_in_red_zone(environment->copy, location.number) &&
        !(machine->has_red_zone && read_any_word(environment->copy, location.number, value)))
        return unchanged(environment->registers, number, value);
    return read_any_word(environment->copy, location.number, value) ? FOUND : OUTSIDE_COPY;
}

enum outcome cfi_step(const struct machine *machine, Dwarf_Frame *frame,
                      const struct stack_copy *copy, const struct registers *registers,
                      struct registers *caller)
{
    Dwarf_Op *operations;
    size_t count;
    struct environment environment = {registers, copy, 0};
    struct location cfa;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0)
        return INVALID_FRAME;
    enum outcome outcome = evaluate(operations, count, &environment, &cfa);
    if (outcome != FOUND)
        return outcome;
    environment.cfa = cfa.number;

    struct register_rule saved;
    uint64_t value;
    unsigned return_column = dwarf_frame_info(frame, NULL, NULL, NULL);
    find_register_rule(frame, return_column, &saved);
    if ((outcome = restore_register(machine, &environment, &saved, return_column, &value)) != FOUND)
        return outcome;
    caller->known = 0;
    set_register(caller, machine->pc, value);
    set_register(caller, machine->sp, environment.cfa);

    for (unsigned number = 0; number < machine->register_count; number++) {
        find_register_rule(frame, number, &saved);
        if (number == machine->pc || number == return_column ||
            (number == machine->sp && is_unmentioned(&saved)))
            continue;
        outcome = restore_register(machine, &environment, &saved, number, &value);
        if (outcome == FOUND)
            set_register(caller, number, value);
        else if (number == machine->sp || (number == machine->fp && outcome == LACKS_REGISTER))
            return outcome;
    }
    return FOUND;
}
