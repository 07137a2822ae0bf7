/* The state of one walk, which walk.c and recover.c share. */
#ifndef UNWIND_WALKER_H
#define UNWIND_WALKER_H

#include "step.h"
#include "walk.h"

/* A verdict is one of these, or an enum pk_truncation. */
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

/* Moves `here` to its caller, if a simple rule leads to one. */
static inline bool try_rule(struct walk *walk, struct rule rule, struct position *here)
{
    struct position caller;
    if (step_simply(&walk->stepper, rule, &here->frame, &caller.frame) != FOUND ||
        !confirm(walk, &caller))
        return false;
    *here = caller;
    return true;
}

/*
 * For a frame whose rule had that outcome, and led to no `caller` that is one. Moves `here` on by
 * other means, or says why the stack ends. Returns a verdict.
 */
int recover(struct walk *walk, struct position *here, enum outcome outcome,
            const struct frame *caller);

#endif
