#include "step.h"

#include "cfi.h"

#define INTERPRETER_GROWTH_MAX 4096

/* Pointer authentication keeps its signature in the bits above the highest user address. */
static uint64_t mask_without_signature(pk_array mappings, uint64_t sp)
{
    uint64_t highest = sp | 1;
    if (mappings.count)
        highest |= PK_ROW(pk_mapping, mappings, mappings.count - 1)->end - 1;
    const uint64_t tag_free_bits = UINT64_MAX >> 8;
    return UINT64_MAX >> __builtin_clzll(highest & tag_free_bits);
}

static uint64_t word_of(const struct stepper *stepper, uint64_t value)
{
    return stepper->machine->word_size == sizeof value ? value : (uint32_t)value;
}

static bool read_sampled(const struct stepper *stepper, unsigned number, uint64_t *value)
{
    if (!machine_register(stepper->machine, stepper->sample, number, value))
        return false;
    *value = word_of(stepper, *value);
    return true;
}

bool stepper_start(struct stepper *stepper, struct rule_cache *cache,
                   const pk_unwind_request *request, struct frame *innermost)
{
    const struct machine *machine = cache->machine;
    stepper->cache = cache;
    stepper->machine = machine;
    stepper->sample = request->sample;
    stepper->registers_sp = stepper->registers_pc = stepper->registers.known = 0;

    *innermost = (struct frame){.interrupted = true};
    if (!read_sampled(stepper, machine->pc, &innermost->pc) ||
        !read_sampled(stepper, machine->sp, &innermost->sp))
        return false;
    innermost->pc = without_thumb_bit(machine, innermost->pc);
    read_sampled(stepper, machine->fp, &innermost->fp);
    uint64_t thumb_fp;
    if (is_arm32(machine) && read_sampled(stepper, machine->thumb_fp, &thumb_fp))
        innermost->thumb_fp = (uint32_t)thumb_fp;
    if (has_link_register(machine))
        read_sampled(stepper, machine->return_column, &innermost->lr);

    stepper->copy = copy_of_sample(request->sample, innermost->sp, machine->word_size);
    stepper->address_mask = machine->signs_pointers
                                ? mask_without_signature(request->mappings, innermost->sp)
                                : UINT64_MAX;
    return true;
}

/* Makes `registers` those of `frame`. Simple steps track only the pc, the sp and the fp. */
static void sync_registers(struct stepper *stepper, const struct frame *frame)
{
    const struct machine *machine = stepper->machine;
    struct registers *registers = &stepper->registers;
    if (stepper->registers_sp == frame->sp && stepper->registers_pc == frame->pc)
        return;
    registers->known = 0;
    uint64_t value;
    if (frame->interrupted && frame->sp == stepper->copy.sampled_sp)
        for (unsigned number = 0; number < machine->register_count; number++)
            if (read_sampled(stepper, number, &value))
                set_register(registers, number, value);
    set_register(registers, machine->pc, frame->pc);
    set_register(registers, machine->sp, frame->sp);
    set_register(registers, machine->fp, frame->fp);
    if (is_arm32(machine))
        set_register(registers, machine->thumb_fp, frame->thumb_fp);
}

static uint64_t value_or_zero(const struct registers *registers, unsigned number)
{
    return register_known(registers, number) ? registers->values[number] : 0;
}

static struct frame frame_from_registers(struct stepper *stepper, const struct registers *registers,
                                         bool interrupted)
{
    const struct machine *machine = stepper->machine;
    struct frame frame = {
        .pc = registers->values[machine->pc] & stepper->address_mask,
        .sp = registers->values[machine->sp],
        .fp = value_or_zero(registers, machine->fp),
        .lr = has_link_register(machine) ? value_or_zero(registers, machine->return_column) : 0,
        .interrupted = interrupted,
    };
    if (is_arm32(machine)) {
        frame.is_thumb = frame.pc & THUMB_BIT;
        frame.thumb_fp = (uint32_t)value_or_zero(registers, machine->thumb_fp);
    }
    stepper->registers = *registers;
    stepper->registers_sp = frame.sp;
    stepper->registers_pc = frame.pc;
    return frame;
}

uint64_t fp_outside_window(const struct stepper *stepper, uint64_t slot)
{
    uint64_t fp;
    return read_any_word(&stepper->copy, slot, &fp) ? fp : 0;
}

static enum outcome step_in_any_range(struct stepper *stepper, struct rule rule,
                                      const struct frame *frame, struct frame *caller)
{
    enum outcome outcome = step_simply(stepper, rule, frame, caller);
    bool is_guess = (rule.flags & RULE_GUESSED) && !(rule.flags & RULE_SWITCHES_STACK);
    if (outcome == FOUND || is_guess || (rule.flags & RULE_RETURN_IN_LR))
        return outcome;
    struct stack_copy own = stepper->copy;
    uint64_t slot = cfa_by(rule, frame) + (int64_t)rule.return_offset;
    if (is_in_window(&own, slot) || is_in_red_zone(&own, slot) ||
        !move_window(&stepper->copy, slot))
        return outcome;
    struct frame from = *frame;
    if (rule.flags & RULE_FROM_FP)
        from.sp = 0; /* the other stack may be the lower one */
    outcome = step_simply(stepper, rule, &from, caller);
    stepper->copy = own;
    return outcome;
}

enum outcome step_across_ranges(struct stepper *stepper, struct rule rule,
                                const struct frame *frame, struct frame *caller)
{
    enum outcome outcome = step_in_any_range(stepper, without_thumb_fp(rule, frame), frame, caller);
    if (outcome != FOUND || !is_arm32(stepper->machine))
        return outcome;
    uint64_t slot = caller->sp + (int64_t)rule.thumb_fp_slot * stepper->machine->word_size;
    bool is_saved = rule.thumb_fp_slot && slot >= frame->sp;
    caller->thumb_fp = is_saved ? (uint32_t)fp_outside_window(stepper, slot) : frame->thumb_fp;
    caller->is_thumb = caller->pc & THUMB_BIT;
    return FOUND;
}

enum outcome step_in_full(struct stepper *stepper, const struct frame *frame, struct frame *caller)
{
    struct site *site = cache_site(stepper->cache, frame->pc, frame->interrupted);
    struct registers found;
    sync_registers(stepper, frame);
    enum outcome outcome =
        cfi_step(stepper->machine, site_frame(site), &stepper->copy, &stepper->registers, &found);
    if (outcome != FOUND)
        return outcome;
    *caller = frame_from_registers(stepper, &found, site->rule.flags & RULE_CALLER_INTERRUPTED);
    /* Only a function that has been interrupted, or one that switches stacks, has no frame. */
    bool makes_no_progress = caller->sp == frame->sp && !frame->interrupted;
    return makes_no_progress ? INVALID_FRAME : FOUND;
}

enum outcome step_over_signal(struct stepper *stepper, uint64_t context, struct frame *caller)
{
    const struct machine *machine = stepper->machine;
    struct registers found = {0};
    for (unsigned number = 0; number < machine->register_count; number++) {
        uint64_t offset = machine->context_slots[number] * machine->word_size;
        uint64_t value;
        if (!read_any_word(&stepper->copy, context + offset, &value))
            return OUTSIDE_COPY;
        set_register(&found, number, value);
    }
    *caller = frame_from_registers(stepper, &found, true);
    return FOUND;
}

/*
 * HotSpot's interpreter grows the frame of the compiled code that calls it, and saves the old stack
 * pointer just below its frame record. Other callees may have any stack address in that word, so it
 * is used only if it leads to a valid caller.
 */
static uint64_t sp_before_interpreter(const struct stepper *stepper, struct rule rule,
                                      const struct frame *frame)
{
    if ((rule.flags & RULE_FP_SAVED) && frame->fp == cfa_by(rule, frame) + (int64_t)rule.fp_offset)
        return frame->sp;
    struct frame old = *frame;
    struct frame caller;
    bool is_confirmed =
        read_word(&stepper->copy, frame->sp - 3 * stepper->machine->word_size, &old.sp) &&
        old.sp - frame->sp < INTERPRETER_GROWTH_MAX && old.sp % STACK_ALIGNMENT == 0 &&
        (step_simply(stepper, rule, &old, &caller) != FOUND ||
         (cache_rule(stepper->cache, caller.pc, false).flags & RULE_VALID_RETURN));
    return is_confirmed ? old.sp : frame->sp;
}

void correct_sp(const struct stepper *stepper, struct rule rule, struct frame *frame)
{
    const struct machine *machine = stepper->machine;
    if (rule.flags & RULE_IN_JIT_CODE) {
        frame->sp = sp_before_interpreter(stepper, rule, frame);
    } else if (has_link_register(machine) && (rule.flags & RULE_FP_SAVED)) {
        /*
         * On arm64 the callee's frame record may be anywhere in its frame, so count from this
         * frame's own.
         */
        frame->sp = PK_MAX(frame->sp, frame->fp - rule.fp_offset - rule.cfa_offset);
    }
}
