#include "walk.h"

#include "cgo.h"
#include "recover.h"

/* The kernel's signal frame is smaller than this, whatever the size of the vector registers. */
#define SIGNAL_FRAME_SIZE_MAX (16 << 10)

static enum outcome step_slowly(struct walk *walk, struct position *here, struct frame *caller)
{
    const struct frame *frame = &here->frame;
    if (frame->sp_is_estimate && here->rule.kind == RULE_SIMPLE &&
        !(here->rule.flags & RULE_FROM_FP))
        correct_sp(&walk->stepper, here->rule, &here->frame);
    enum outcome outcome;
    if (here->rule.kind == RULE_SIGNAL) {
        outcome = step_over_signal(&walk->stepper, cfa_by(here->rule, frame), caller);
    } else if (here->rule.kind == RULE_FULL_CFI ||
               (walk->tracks_registers && (here->rule.flags & RULE_FROM_CFI))) {
        outcome = step_in_full(&walk->stepper, frame, caller);
    } else {
        return step_across_ranges(&walk->stepper, here->rule, frame, caller);
    }
    if (outcome == FOUND)
        walk->left_stack = caller->interrupted ? caller->sp - frame->sp > SIGNAL_FRAME_SIZE_MAX
                                               : caller->sp < frame->sp;
    return outcome;
}

/* Every loop has a step that does not go up the stack, so only those need this check. */
static bool was_visited(const struct stack *stack, const struct frame *frame)
{
    uint64_t pc = frame->pc - frame->is_thumb;
    for (uint32_t i = 0; i < stack->count; i++)
        if (stack->stack_pointers[i] == frame->sp && stack->addresses[i] - pc <= 1)
            return true;
    return false;
}

static int advance_slowly(struct walk *walk, struct position *here)
{
    if (here->rule.kind == RULE_OUTERMOST)
        return PK_STACK_WHOLE;
    if (here->rule.kind == RULE_NO_FILE)
        return PK_TRUNCATED_NO_FILE;
    if (here->rule.kind == RULE_UNKNOWN_SIZE)
        return recover(walk, here, INVALID_FRAME, &(struct frame){0});
    if (here->rule.kind == RULE_CALLS_C) {
        if (return_from_c(walk, here))
            return WALK_GOES_ON;
        here->rule = frame_pointer_rule(walk->stepper.machine);
        here->rule.flags |= RULE_SWITCHES_STACK;
    }
    struct position caller = {0};
    enum outcome outcome = step_slowly(walk, here, &caller.frame);
    if (outcome != FOUND || !validate_caller(walk, &caller))
        return recover(walk, here, outcome, &caller.frame);
    *here = caller;
    return WALK_GOES_ON;
}

/*
 * The fast path: takes simple steps for as long as they succeed, on copies that fit in registers.
 */
static void advance_quickly(struct walk *walk, struct position *position)
{
    struct position here = *position;
    struct stack stack = *walk->stack;
    struct position caller;
    while (here.rule.kind == RULE_SIMPLE &&
           (!here.frame.sp_is_estimate || (here.rule.flags & RULE_FROM_FP)) &&
           step_simply(&walk->stepper, here.rule, &here.frame, &caller.frame) == FOUND &&
           validate_caller(walk, &caller) && add_frame(&stack, &caller.frame, caller.rule))
        here = caller;
    walk->stack->count = stack.count;
    *position = here;
}

/* False if no runtime knows this frame. */
static bool advance_by_runtime(struct walk *walk, struct position *here, int *verdict)
{
    const struct frame *frame = &here->frame;
    pk_native_frame next = {frame->pc, frame->sp, frame->fp, frame->interrupted};
    uint32_t answer = walk->request->step(walk->request->context, walk->stack->count - 1, &next);
    if (answer == PK_NONE)
        return false;
    *verdict = answer ? (int)answer : WALK_GOES_ON;
    *here = (struct position){{next.pc, next.sp, next.fp, .interrupted = next.interrupted},
                              {.kind = RULE_DEFERRED}};
    return true;
}

/* Goes on from a frame that a runtime has found, but does not know. */
static int advance_after_runtime(struct walk *walk, struct position *here)
{
    if (validate_caller(walk, here))
        return advance_slowly(walk, here);
    walk->stack->count--;
    return PK_TRUNCATED_BAD_FRAME;
}

static int walk_from(struct walk *walk, struct position here)
{
    int verdict = WALK_GOES_ON;
    while (verdict == WALK_GOES_ON) {
        if (!add_frame(walk->stack, &here.frame, here.rule))
            return PK_TRUNCATED_DEPTH;
        if (move_window(&walk->stepper.copy, here.frame.sp))
            walk->left_stack = false;
        bool has_runtime = walk->request->step;
        if (!walk->tracks_registers && !has_runtime && !is_arm32(walk->stepper.machine))
            advance_quickly(walk, &here);
        uint64_t sp = here.frame.sp;
        if (!has_runtime || !advance_by_runtime(walk, &here, &verdict))
            verdict = here.rule.kind == RULE_DEFERRED ? advance_after_runtime(walk, &here)
                                                      : advance_slowly(walk, &here);
        if (verdict == WALK_GOES_ON && here.frame.sp <= sp && was_visited(walk->stack, &here.frame))
            return PK_TRUNCATED_BAD_FRAME;
    }
    return verdict;
}

static int walk_with(struct walk *walk, struct rule innermost_rule)
{
    struct position start = {walk->innermost, innermost_rule};
    const struct stack_copy top = walk->stepper.copy;
    for (walk->tracks_registers = false;; walk->tracks_registers = true) {
        walk->stack->count = 0;
        walk->left_stack = false;
        int verdict = walk_from(walk, start);
        walk->stepper.copy = top;
        if (verdict != WALK_NEEDS_REGISTERS)
            return verdict;
    }
}

/*
 * A function without a rule may have been sampled before it set its frame pointer, or may never set
 * it. Following the frame pointer would then skip its caller, whose address is still on top of the
 * stack or in the link register. That address could also be stale, so it is used only if the
 * caller's own rule supports it.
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
    bool has_file = site && site->image->search.module->identity.kind != PK_MODULE_ANONYMOUS;
    if (!try_rule(walk, *rule, &here))
        return false;
    if (here.rule.flags & RULE_FROM_CFI)
        return has_file || (here.rule.flags & RULE_AFTER_INDIRECT_CALL);
    /* A step by frame pointer would succeed from any address, and so proves nothing. */
    return here.rule.kind == RULE_SIMPLE && !(here.rule.flags & RULE_FROM_FP) &&
           try_rule(walk, here.rule, &here);
}

enum pk_truncation walk_stack(struct rule_cache *cache, const pk_unwind_request *request,
                              struct stack *stack)
{
    struct walk walk;
    walk.request = request;
    walk.stack = stack;
    cache_select(cache, request);
    if (!stepper_start(&walk.stepper, cache, request, &walk.innermost))
        return PK_TRUNCATED_NO_UNWINDER;

    pk_native_frame trial = {walk.innermost.pc, walk.innermost.sp, walk.innermost.fp, true};
    if (request->step && request->step(request->context, 0, &trial) != PK_NONE)
        return walk_with(&walk, (struct rule){.kind = RULE_DEFERRED});

    struct rule rule = cache_rule(cache, walk.innermost.pc, true);
    struct rule frameless;
    if ((rule.flags & RULE_GUESSED) && find_frameless_rule(&walk, &frameless)) {
        int verdict = walk_with(&walk, frameless);
        if (verdict == PK_STACK_WHOLE || verdict == PK_TRUNCATED_COPY)
            return verdict;
    }
    return walk_with(&walk, rule);
}
