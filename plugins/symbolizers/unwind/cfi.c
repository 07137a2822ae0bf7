#include "cfi.h"

#include <dwarf.h>

enum place_kind {
    PLACE_UNDEFINED,
    PLACE_UNCHANGED,
    PLACE_SLOT,   /* in memory, at `offset` from the CFA */
    PLACE_IS_CFA, /* the CFA is its value */
    PLACE_ELSEWHERE
};

/* Where one of the caller's registers is. */
struct place {
    enum place_kind kind;
    int64_t offset;
    Dwarf_Op *operations; /* may point to `room` */
    size_t count;
    Dwarf_Op room[3];
};

static void find_place(Dwarf_Frame *frame, unsigned number, struct place *place)
{
    place->kind = PLACE_ELSEWHERE;
    place->offset = 0;
    place->count = 0;
    if (dwarf_frame_register(frame, (int)number, place->room, &place->operations, &place->count))
        return;
    const Dwarf_Op *operations = place->operations;
    if (place->count == 0) {
        place->kind = operations ? PLACE_UNDEFINED : PLACE_UNCHANGED;
    } else if (place->count <= 2 && operations[0].atom == DW_OP_call_frame_cfa) {
        if (place->count == 1 || operations[1].atom == DW_OP_plus_uconst) {
            place->kind = PLACE_SLOT;
            place->offset = place->count == 1 ? 0 : (int64_t)operations[1].number;
        } else if (operations[1].atom == DW_OP_stack_value) {
            place->kind = PLACE_IS_CFA;
        }
    }
}

/* libdw calls undefined what a file does not mention, which compilers mean to be unchanged. */
static bool is_unmentioned(const struct place *place)
{
    return place->kind == PLACE_UNDEFINED || place->kind == PLACE_UNCHANGED;
}

static bool is_small_slot(const struct place *place)
{
    return place->kind == PLACE_SLOT && fits_in_rule(place->offset);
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
    return cfa->number == machine->fp || cfa->number == machine->sp;
}

struct rule cfi_rule(const struct machine *machine, Dwarf_Frame *frame)
{
    bool is_signal = false;
    unsigned return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    struct place return_address;
    struct place fp;
    struct place sp;
    find_place(frame, return_column, &return_address);
    find_place(frame, machine->fp, &fp);
    find_place(frame, machine->sp, &sp);

    struct rule full = {.kind = RULE_FULL, .flags = RULE_FROM_CFI};
    if (is_signal) {
        full.flags |= RULE_CALLER_INTERRUPTED | RULE_RETURN_POINT | RULE_PLANTED;
        return full;
    }
    if (return_address.kind == PLACE_UNDEFINED && return_column == machine->return_column)
        return (struct rule){.kind = RULE_START, .flags = RULE_FROM_CFI};

    struct rule rule = {.return_offset = (int32_t)return_address.offset,
                        .fp_offset = (int32_t)fp.offset,
                        .flags = RULE_FROM_CFI | (is_small_slot(&fp) ? RULE_FP_SAVED : 0)};
    if (return_address.kind == PLACE_UNCHANGED && return_column == machine->return_column)
        rule.flags |= RULE_RETURN_IN_LR;
    else if (!is_small_slot(&return_address))
        return full;
    bool is_simple = (is_small_slot(&fp) || is_unmentioned(&fp)) &&
                     (sp.kind == PLACE_IS_CFA || is_unmentioned(&sp)) &&
                     reduce_cfa(machine, frame, &rule);
    return is_simple ? rule : full;
}

bool cfi_begins_function(const struct machine *machine, Dwarf_Frame *frame, uint64_t address)
{
    Dwarf_Addr start;
    dwarf_frame_info(frame, &start, NULL, NULL);
    struct rule rule = cfi_rule(machine, frame);
    int32_t pushed = has_link_register(machine) ? 0 : (int32_t)machine->word_size;
    return start == address &&
           (rule.kind == RULE_START || (rule.kind == RULE_SIMPLE && rule.cfa_offset == pushed));
}

static enum outcome unchanged(const struct registers *registers, unsigned number, uint64_t *value)
{
    if (!register_known(registers, number))
        return LACKS_REGISTER;
    *value = registers->values[number];
    return FOUND;
}

static enum outcome recover(const struct environment *environment, const struct place *place,
                            unsigned number, uint64_t *value)
{
    if (is_unmentioned(place))
        return unchanged(environment->registers, number, value);
    struct location location = {environment->cfa + place->offset, false};
    if (place->kind != PLACE_SLOT) {
        enum outcome outcome = evaluate(place->operations, place->count, environment, &location);
        if (outcome != FOUND)
            return outcome;
    }
    *value = location.number;
    if (location.is_value || read_word(environment->copy, location.number, value))
        return FOUND;
    /* Compilers leave a register's rule as it is after an epilogue has popped it. */
    if (is_in_red_zone(environment->copy, location.number))
        return unchanged(environment->registers, number, value);
    return OUTSIDE_COPY;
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
        return NONSENSE;
    enum outcome outcome = evaluate(operations, count, &environment, &cfa);
    if (outcome != FOUND)
        return outcome;
    environment.cfa = cfa.number;

    struct place place;
    uint64_t value;
    unsigned return_column = dwarf_frame_info(frame, NULL, NULL, NULL);
    find_place(frame, return_column, &place);
    if ((outcome = recover(&environment, &place, return_column, &value)) != FOUND)
        return outcome;
    caller->known = 0;
    set_register(caller, machine->pc, value);
    set_register(caller, machine->sp, environment.cfa);

    for (unsigned number = 0; number < machine->register_count; number++) {
        find_place(frame, number, &place);
        if (number == machine->pc || number == return_column ||
            (number == machine->sp && is_unmentioned(&place)))
            continue;
        outcome = recover(&environment, &place, number, &value);
        if (outcome == FOUND)
            set_register(caller, number, value);
        else if (number == machine->sp || (number == machine->fp && outcome == LACKS_REGISTER))
            return outcome;
    }
    return FOUND;
}
