#include "recover.h"

/* A frame pointer further than this from the stack pointer is taken for some other value. */
#define GUESSED_FRAME_SIZE_MAX (1 << 20)

/* ---- Past the copy, by the chain of frame pointers that the kernel followed ---- */

/* A frame record is a saved frame pointer with the return address next to it. */
static bool saves_frame_record(const struct machine *machine, struct rule rule)
{
    return rule.kind == RULE_SIMPLE && (rule.flags & RULE_FP_SAVED) &&
           !(rule.flags & RULE_RETURN_IN_LR) &&
           rule.return_offset == rule.fp_offset + (int64_t)machine->word_size;
}

/* Whether a caller with this rule has set its frame pointer, so that the kernel's chain has it. */
static bool is_in_fp_chain(const struct machine *machine, struct rule rule)
{
    return saves_frame_record(machine, rule) &&
           (has_link_register(machine) ||
            (rule.flags & (RULE_FROM_FP | RULE_FROM_GO | RULE_IN_JIT_CODE)));
}

/* Where the kernel's chain has the return address of the record at `fp`; or 0. */
static uint32_t index_in_chain(const struct walk *walk, uint64_t fp)
{
    pk_array chain = walk->stepper.sample->user_stack;
    uint64_t record = walk->innermost.fp;
    for (uint32_t index = 1; index < chain.count; index++) {
        if (record == fp)
            return index;
        if (!read_any_word(&walk->stepper.copy, record, &record))
            break;
    }
    return 0;
}

static int follow_chain(struct walk *walk, const struct position *here, int otherwise)
{
    const struct machine *machine = walk->stepper.machine;
    pk_array chain = walk->stepper.sample->user_stack;
    if (is_arm32(machine) || !saves_frame_record(machine, here->rule) ||
        here->frame.fp != cfa_by(here->rule, &here->frame) + (int64_t)here->rule.fp_offset)
        return otherwise;
    for (uint32_t index = index_in_chain(walk, here->frame.fp); index && index < chain.count;) {
        uint64_t pc = *PK_ROW(uint64_t, chain, index++) & walk->stepper.address_mask;
        struct position caller = {.frame = {.pc = pc}};
        if (!validate_caller(walk, &caller))
            break;
        if (!add_frame(walk->stack, &caller.frame, caller.rule))
            return PK_TRUNCATED_DEPTH;
        if (caller.rule.kind == RULE_OUTERMOST)
            return PK_STACK_WHOLE;
        if (!is_in_fp_chain(machine, caller.rule) || (caller.rule.flags & RULE_CALLER_INTERRUPTED))
            break;
    }
    return otherwise;
}

/* ---- Within the copy ---- */

static const struct site *site_with_fallbacks(struct walk *walk, uint64_t address, bool interrupted)
{
    struct site *site = cache_site(walk->stepper.cache, address, interrupted);
    if (site)
        site_find_fallbacks(site);
    return site;
}

static bool is_plausible_fp(const struct walk *walk, const struct frame *frame)
{
    return frame->fp - frame->sp < GUESSED_FRAME_SIZE_MAX &&
           frame->fp % walk->stepper.machine->word_size == 0;
}

/*
 * A coroutine library or a runtime builds a new stack by hand, so its first function returns to 0,
 * or to code that follows no call. Such a stack is whole. `is_emulated` says that the frame's
 * instructions confirm where its return address is.
 */
static int end_at_synthetic_return(struct walk *walk, const struct frame *frame,
                                   const struct frame *caller, bool is_emulated)
{
    if (frame->sp_is_estimate)
        return PK_TRUNCATED_NO_RULE;
    if (!caller->pc) /* The tables are often wrong in the very instructions that switch stacks. */
        return is_emulated || !frame->interrupted ? PK_STACK_WHOLE : PK_TRUNCATED_BAD_FRAME;
    const struct site *site = site_with_fallbacks(walk, caller->pc, true);
    /* Arm32 maps constants with its code, so there an address without a rule may be any pointer. */
    bool never_returns =
        site && is_emulated && !site->has_emulated_rule && !is_arm32(walk->stepper.machine);
    if (!site || !(site->begins_function || never_returns))
        return PK_TRUNCATED_BAD_FRAME;
    bool added = add_frame(walk->stack, caller, (struct rule){.flags = RULE_SYNTHETIC_RETURN});
    return added ? PK_STACK_WHOLE : PK_TRUNCATED_DEPTH;
}

static bool try_aligned_block(struct walk *walk, struct aligned_block block, struct position *here)
{
    uint64_t start = here->frame.sp & -(uint64_t)block.size;
    struct frame earlier = {.pc = here->frame.pc - block.row_distance,
                            .sp = start + block.first_sp,
                            .interrupted = true};
    struct position caller;
    /* Aligning wastes less than the size of the block, so the caller's frame is near. */
    if (!cache_site(walk->stepper.cache, earlier.pc, true) ||
        step_in_full(&walk->stepper, &earlier, &caller.frame) != FOUND ||
        caller.frame.sp - earlier.sp > 2 * (uint64_t)block.size || !validate_caller(walk, &caller))
        return false;
    *here = caller;
    return true;
}

static int recover_from_table(struct walk *walk, struct position *here, const struct site *site,
                              enum outcome outcome, const struct frame *caller)
{
    if (site->block.size && outcome == INVALID_FRAME)
        return try_aligned_block(walk, site->block, here) ? WALK_GOES_ON : PK_TRUNCATED_BAD_FRAME;
    bool is_emulated = site->has_emulated_rule;
    /* Hand-written assembly often moves the stack pointer without telling. */
    struct rule emulated = site->emulated_rule;
    bool rules_disagree =
        is_emulated && cfa_by(without_thumb_fp(emulated, &here->frame), &here->frame) != caller->sp;
    if (rules_disagree && try_rule(walk, emulated, here))
        return WALK_GOES_ON;
    if (outcome != FOUND || rules_disagree || caller->interrupted)
        return PK_TRUNCATED_BAD_FRAME;
    return end_at_synthetic_return(walk, &here->frame, caller, is_emulated);
}

static int recover_by_frame_pointer(struct walk *walk, struct position *here)
{
    struct rule rule = frame_pointer_rule(walk->stepper.machine);
    if (rule.kind != RULE_SIMPLE || !is_plausible_fp(walk, &here->frame))
        return PK_TRUNCATED_NO_RULE;
    if (try_rule(walk, rule, here))
        return WALK_GOES_ON;

    /* After it has deoptimised a function, V8 has frames return to the start of its own stubs. */
    struct frame caller;
    if (step_simply(&walk->stepper, rule, &here->frame, &caller) != FOUND ||
        !is_plausible_fp(walk, &caller))
        return PK_TRUNCATED_NO_RULE;
    const struct site *stub = site_with_fallbacks(walk, caller.pc, true);
    if (!stub || !stub->begins_function || (stub->rule.flags & RULE_FROM_CFI))
        return PK_TRUNCATED_NO_RULE;
    rule.flags |= RULE_SYNTHETIC_RETURN;
    *here = (struct position){caller, rule};
    return WALK_GOES_ON;
}

int recover(struct walk *walk, struct position *here, enum outcome outcome,
            const struct frame *caller)
{
    uint16_t flags = here->rule.flags;
    if (outcome == LACKS_REGISTER && !walk->tracks_registers)
        return WALK_NEEDS_REGISTERS;
    const struct site *site = site_with_fallbacks(walk, here->frame.pc, here->frame.interrupted);
    if (site && site->may_start_thread && !walk->left_stack)
        return PK_STACK_WHOLE;
    if (walk->left_stack || (flags & RULE_SWITCHES_STACK))
        return follow_chain(walk, here, PK_TRUNCATED_OTHER_STACK);
    if (here->rule.kind == RULE_UNKNOWN_SIZE)
        return PK_TRUNCATED_NO_RULE;
    if (outcome == OUTSIDE_COPY && (!(flags & RULE_GUESSED) || is_plausible_fp(walk, &here->frame)))
        return follow_chain(walk, here, PK_TRUNCATED_COPY);
    if (site && (flags & (RULE_FROM_CFI | RULE_FROM_EXIDX)))
        return recover_from_table(walk, here, site, outcome, caller);
    if (here->rule.kind == RULE_SIGNAL || (flags & RULE_FROM_GO))
        return PK_TRUNCATED_BAD_FRAME;
    int verdict = recover_by_frame_pointer(walk, here);
    if (verdict == WALK_GOES_ON || outcome != FOUND || (flags & (RULE_GUESSED | RULE_IN_JIT_CODE)))
        return verdict;
    return end_at_synthetic_return(walk, &here->frame, caller, true);
}
