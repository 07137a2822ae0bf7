#include "walk.h"

#include "step.h"

/* A frame pointer further than this from the stack pointer is taken for some other value. */
#define GUESSED_FRAME_SIZE_MAX (1 << 20)
/* The kernel's signal frame is smaller than this, whatever the size of the vector registers. */
#define SIGNAL_FRAME_SIZE_MAX (16 << 10)

/* Beside enum pk_truncation. */
enum {
    WALK_GOES_ON = -1,
    WALK_NEEDS_REGISTERS = -2
};

struct walk {
    struct stepper stepper;
    struct stack *stack;
    struct frame innermost;
    bool tracks_registers; /* all of them, which is slow and seldom needed */
    bool left_stack;
};

/* A frame, with the rule of its address. */
struct position {
    struct frame frame;
    struct rule rule;
};

static inline bool add_frame(struct stack *stack, const struct frame *frame, struct rule rule)
{
    if (stack->count == stack->capacity)
        return false;
    /* The host takes 1 from every address but the first. */
    bool is_exact = stack->count && (frame->interrupted || (rule.flags & RULE_PLANTED));
    stack->addresses[stack->count] = frame->pc + is_exact;
    stack->levels[stack->count++] = frame->sp;
    return true;
}

/* Looks up the rule of a supposed caller, and tells whether it can be one. */
static inline bool confirm(struct walk *walk, struct position *caller)
{
    const struct frame *frame = &caller->frame;
    caller->rule = cache_rule(walk->stepper.cache, frame->pc, frame->interrupted);
    if (__builtin_expect(frame->interrupted, false))
        return cache_site(walk->stepper.cache, frame->pc, true);
    return caller->rule.flags & RULE_RETURN_POINT;
}

static bool try_rule(struct walk *walk, struct rule rule, struct position *here)
{
    struct position caller;
    if (step_simply(&walk->stepper, rule, &here->frame, &caller.frame) != FOUND ||
        !confirm(walk, &caller))
        return false;
    *here = caller;
    return true;
}

/* ---- Past the copy, by the chain of frame pointers that the kernel followed ---- */

/* Whether the rule puts a frame pointer and a return address side by side. */
static bool saves_record(const struct machine *machine, struct rule rule)
{
    return rule.kind == RULE_SIMPLE && (rule.flags & RULE_FP_SAVED) &&
           !(rule.flags & RULE_RETURN_IN_LR) &&
           rule.return_offset == rule.fp_offset + (int32_t)machine->word_size;
}

/* Whether a function in mid-call, of which no register is known, is a link of the chain. */
static bool is_link(const struct machine *machine, struct rule rule)
{
    return saves_record(machine, rule) &&
           (has_link_register(machine) ||
            (rule.flags & (RULE_FROM_FP | RULE_FROM_GO | RULE_GENERATED)));
}

/* Where the kernel's chain has the return address of the record at `fp`; or 0. */
static uint32_t index_in_chain(const struct walk *walk, uint64_t fp)
{
    pk_array chain = walk->stepper.sample->user_stack;
    uint64_t record = walk->innermost.fp;
    for (uint32_t index = 1; index < chain.count; index++) {
        if (record == fp)
            return index;
        if (!read_word(&walk->stepper.copy, record, &record))
            break;
    }
    return 0;
}

static int follow_chain(struct walk *walk, const struct position *here, int otherwise)
{
    const struct machine *machine = walk->stepper.machine;
    pk_array chain = walk->stepper.sample->user_stack;
    if (!saves_record(machine, here->rule) ||
        here->frame.fp != cfa_by(here->rule, &here->frame) + (int64_t)here->rule.fp_offset)
        return otherwise;
    for (uint32_t index = index_in_chain(walk, here->frame.fp); index && index < chain.count;) {
        uint64_t pc = *PK_ROW(uint64_t, chain, index++) & walk->stepper.address_mask;
        struct position caller = {.frame = {.pc = pc}};
        if (!confirm(walk, &caller))
            break;
        if (!add_frame(walk->stack, &caller.frame, caller.rule))
            return PK_TRUNCATED_DEPTH;
        if (caller.rule.kind == RULE_START)
            return PK_STACK_WHOLE;
        if (!is_link(machine, caller.rule) || (caller.rule.flags & RULE_CALLER_INTERRUPTED))
            break;
    }
    return otherwise;
}

/* ---- When a rule leads to no caller ---- */

static bool is_plausible_fp(const struct walk *walk, const struct frame *frame)
{
    return frame->fp - frame->sp < GUESSED_FRAME_SIZE_MAX &&
           frame->fp % walk->stepper.machine->word_size == 0;
}

/* Whoever makes a stack by hand has its first function return to 0, or to a function's start. */
static int end_at_planted_address(struct walk *walk, const struct frame *caller)
{
    if (!caller->pc)
        return PK_STACK_WHOLE;
    const struct site *site = cache_site(walk->stepper.cache, caller->pc, true);
    if (!site || !site_begins_function(site))
        return PK_TRUNCATED_BAD_FRAME;
    bool added = add_frame(walk->stack, caller, (struct rule){.flags = RULE_PLANTED});
    return added ? PK_STACK_WHOLE : PK_TRUNCATED_DEPTH;
}

static int recover_from_cfi(struct walk *walk, struct position *here, const struct site *site,
                            enum outcome outcome, const struct frame *caller)
{
    /* Hand-written assembly often moves the stack pointer without telling. */
    struct rule traced = site->traced_rule;
    bool disputed = site->has_traced_rule && cfa_by(traced, &here->frame) != caller->sp;
    if (disputed && try_rule(walk, traced, here))
        return WALK_GOES_ON;
    if (outcome != FOUND || disputed || caller->interrupted)
        return PK_TRUNCATED_BAD_FRAME;
    return end_at_planted_address(walk, caller);
}

static int recover_by_frame_pointer(struct walk *walk, struct position *here)
{
    struct rule rule = frame_pointer_rule(walk->stepper.machine);
    struct frame caller;
    if (!is_plausible_fp(walk, &here->frame))
        return PK_TRUNCATED_NO_RULE;
    if (try_rule(walk, rule, here))
        return WALK_GOES_ON;
    /* A record of zeros ends the chain. */
    bool is_last = step_simply(&walk->stepper, rule, &here->frame, &caller) == FOUND &&
                   !caller.pc && !caller.fp && (here->rule.flags & RULE_FROM_FP) &&
                   !(here->rule.flags & RULE_GUESSED);
    return is_last ? PK_STACK_WHOLE : PK_TRUNCATED_NO_RULE;
}

/* Moves `here` to a caller by other means, or says why the stack ends. */
static int recover(struct walk *walk, struct position *here, enum outcome outcome,
                   const struct frame *caller)
{
    uint16_t flags = here->rule.flags;
    if (outcome == LACKS_REGISTER && !walk->tracks_registers)
        return WALK_NEEDS_REGISTERS;
    if (walk->left_stack || (flags & RULE_SWITCHES_STACK))
        return follow_chain(walk, here, PK_TRUNCATED_OTHER_STACK);

    struct site *site = cache_site(walk->stepper.cache, here->frame.pc, here->frame.interrupted);
    if (site)
        site_review(site);
    if (site && site->may_start_thread)
        return PK_STACK_WHOLE;
    if (outcome == OUTSIDE_COPY && (!(flags & RULE_GUESSED) || is_plausible_fp(walk, &here->frame)))
        return follow_chain(walk, here, PK_TRUNCATED_COPY);
    if (site && (flags & RULE_FROM_CFI))
        return recover_from_cfi(walk, here, site, outcome, caller);
    if (here->rule.kind == RULE_SIGNAL || (flags & RULE_FROM_GO))
        return PK_TRUNCATED_BAD_FRAME;
    return recover_by_frame_pointer(walk, here);
}

/* ---- The walk ---- */

static enum outcome step_slowly(struct walk *walk, struct position *here, struct frame *caller)
{
    const struct frame *frame = &here->frame;
    enum outcome outcome;
    if (here->rule.kind == RULE_SIGNAL) {
        outcome = step_over_signal(&walk->stepper, frame, caller);
    } else if (here->rule.kind == RULE_FULL ||
               (walk->tracks_registers && (here->rule.flags & RULE_FROM_CFI) && !frame->vague_sp)) {
        outcome = step_in_full(&walk->stepper, frame, caller);
    } else {
        if (frame->vague_sp && !(here->rule.flags & RULE_FROM_FP))
            here->rule = rule_without_sp(walk->stepper.machine, here->rule);
        return step_simply(&walk->stepper, here->rule, frame, caller);
    }
    if (outcome == FOUND)
        walk->left_stack = caller->interrupted ? caller->sp - frame->sp > SIGNAL_FRAME_SIZE_MAX
                                               : caller->sp < frame->sp;
    return outcome;
}

static int advance_slowly(struct walk *walk, struct position *here)
{
    if (here->rule.kind == RULE_START)
        return PK_STACK_WHOLE;
    if (here->rule.kind == RULE_NO_FILE)
        return PK_TRUNCATED_NO_FILE;
    struct position caller = {0};
    enum outcome outcome = step_slowly(walk, here, &caller.frame);
    if (outcome != FOUND || !confirm(walk, &caller))
        return recover(walk, here, outcome, &caller.frame);
    *here = caller;
    return WALK_GOES_ON;
}

/* Takes simple steps while they succeed, adding each caller. The frame stays in registers. */
static void advance_quickly(struct walk *walk, struct position *position)
{
    struct position here = *position;
    struct stack stack = *walk->stack;
    struct position caller;
    while (here.rule.kind == RULE_SIMPLE &&
           (!here.frame.vague_sp || (here.rule.flags & RULE_FROM_FP)) &&
           step_simply(&walk->stepper, here.rule, &here.frame, &caller.frame) == FOUND &&
           confirm(walk, &caller) && add_frame(&stack, &caller.frame, caller.rule))
        here = caller;
    walk->stack->count = stack.count;
    *position = here;
}

static int walk_from(struct walk *walk, struct position here)
{
    int verdict = WALK_GOES_ON;
    while (verdict == WALK_GOES_ON) {
        if (!add_frame(walk->stack, &here.frame, here.rule))
            return PK_TRUNCATED_DEPTH;
        if (!walk->tracks_registers)
            advance_quickly(walk, &here);
        verdict = advance_slowly(walk, &here);
    }
    return verdict;
}

static int walk_with(struct walk *walk, struct rule innermost_rule)
{
    struct position start = {walk->innermost, innermost_rule};
    for (walk->tracks_registers = false;; walk->tracks_registers = true) {
        walk->stack->count = 0;
        walk->left_stack = false;
        int verdict = walk_from(walk, start);
        if (verdict != WALK_NEEDS_REGISTERS)
            return verdict;
    }
}

/*
 * Code that cannot be read may have no frame, or half of one. Then its return address is still
 * where the call left it, and the frame pointer would skip that caller. A stale address can lie in
 * the same place, so this asks for a caller with tables, whose call can have led here.
 */
static bool find_frameless_rule(struct walk *walk, struct rule *rule)
{
    const struct machine *machine = walk->stepper.machine;
    const struct frame *frame = &walk->innermost;
    int32_t word = (int32_t)machine->word_size;
    uint64_t top = 0;
    read_word(&walk->stepper.copy, frame->sp, &top);
    int32_t pushed = top == frame->fp ? word : 0;
    *rule = (struct rule){.cfa_offset = word + pushed, .return_offset = -word};
    if (has_link_register(machine)) {
        uint64_t recorded = 0;
        read_word(&walk->stepper.copy, frame->fp + word, &recorded);
        if (!((recorded ^ frame->lr) & walk->stepper.address_mask))
            return false;
        *rule = (struct rule){.flags = RULE_RETURN_IN_LR};
    }
    struct position here = {.frame = *frame};
    const struct site *site = cache_site(walk->stepper.cache, frame->pc, true);
    bool called_directly = site && site->image->search.module->identity.kind != PK_MODULE_ANONYMOUS;
    return try_rule(walk, *rule, &here) && (here.rule.flags & RULE_FROM_CFI) &&
           (called_directly || (here.rule.flags & RULE_AFTER_INDIRECT_CALL));
}

enum pk_truncation walk_stack(struct rule_cache *cache, const pk_unwind_request *request,
                              struct stack *stack)
{
    struct walk walk;
    walk.stack = stack;
    cache_select(cache, request);
    if (!stepper_start(&walk.stepper, cache, request, &walk.innermost))
        return PK_TRUNCATED_NO_UNWINDER;

    struct rule rule = cache_rule(cache, walk.innermost.pc, true);
    struct rule frameless;
    if ((rule.flags & RULE_GUESSED) && find_frameless_rule(&walk, &frameless)) {
        int verdict = walk_with(&walk, frameless);
        if (verdict == PK_STACK_WHOLE || verdict == PK_TRUNCATED_COPY)
            return verdict;
    }
    return walk_with(&walk, rule);
}
