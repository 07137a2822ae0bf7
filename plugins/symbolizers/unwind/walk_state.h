/* The state of a walk over one stack, and the operations that walk.c and recover.c share. */
#ifndef UNWIND_WALK_STATE_H
#define UNWIND_WALK_STATE_H

#include "stack.h"
#include "step.h"

/* A verdict is one of these, or an enum pk_truncation. */
enum {
    WALK_GOES_ON = -1,
    WALK_NEEDS_REGISTERS = -2
};

struct walk {
    struct stepper stepper;
    const pk_unwind_request *request;
    struct stack *stack;
    struct frame innermost;
    bool tracks_registers; /* all of them, which is slow and seldom needed */
    bool left_stack;       /* for one that was not copied */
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
    /* The host subtracts 1 from a return address to find its call. These follow no call. */
    bool is_exact = stack->count && (frame->interrupted || (rule.flags & RULE_SYNTHETIC_RETURN));
    stack->addresses[stack->count] = frame->pc - frame->is_thumb + is_exact;
    stack->stack_pointers[stack->count++] = frame->sp;
    return true;
}

/* Looks up the rule of a supposed caller, and tells whether it can be one. */
static inline bool validate_caller(struct walk *walk, struct position *caller)
{
    const struct frame *frame = &caller->frame;
    caller->rule = cache_rule(walk->stepper.cache, frame->pc, frame->interrupted);
    if (__builtin_expect(frame->interrupted, false))
        return cache_site(walk->stepper.cache, frame->pc, true);
    return caller->rule.flags & RULE_VALID_RETURN;
}

/* Moves `here` to its caller, if a simple rule leads to one. */
static inline bool try_rule(struct walk *walk, struct rule rule, struct position *here)
{
    struct position caller;
    if (step_across_ranges(&walk->stepper, rule, &here->frame, &caller.frame) != FOUND ||
        !validate_caller(walk, &caller))
        return false;
    *here = caller;
    return true;
}

#endif
