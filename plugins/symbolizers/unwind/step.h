/* One step from a frame to its caller. */
#ifndef UNWIND_STEP_H
#define UNWIND_STEP_H

#include "cache.h"
#include "copy.h"

struct frame {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp; /* 0 if unknown, as is the next */
    uint64_t lr;
    bool interrupted; /* otherwise `pc` is a return address */
    /* It was reached by frame pointer, which does not give the exact size of its callee. */
    bool sp_is_estimate;

    /* Only on Arm32. */
    bool is_thumb; /* `pc` has THUMB_BIT */
    uint32_t thumb_fp;
};

/* What the steps through one sample share. */
struct stepper {
    struct rule_cache *cache;
    const struct machine *machine;
    const pk_raw_sample_record *sample;
    struct stack_copy copy;
    uint64_t address_mask; /* removes the signature of arm64 pointer authentication */

    /* All the registers that are known of the frame with this stack pointer and address. */
    struct registers registers;
    uint64_t registers_sp, registers_pc;
};

/* Makes a stepper and the innermost frame. False if the sample lacks their registers. */
bool stepper_start(struct stepper *stepper, struct rule_cache *cache,
                   const pk_unwind_request *request, struct frame *innermost);

/* Steps by a RULE_SIMPLE, also into another range of the copy unless the rule is a guess. */
enum outcome step_across_ranges(struct stepper *stepper, struct rule rule,
                                const struct frame *frame, struct frame *caller);

/* Steps by the call-frame information of the frame's site, and keeps all registers. */
enum outcome step_in_full(struct stepper *stepper, const struct frame *frame, struct frame *caller);

/* `context` is where the kernel has saved the registers. */
enum outcome step_over_signal(struct stepper *stepper, uint64_t context, struct frame *caller);

/* Makes an estimated stack pointer exact, where the rule or the callee tells how. */
void correct_sp(const struct stepper *stepper, struct rule rule, struct frame *frame);

static inline uint64_t cfa_by(struct rule rule, const struct frame *frame)
{
    return (rule.flags & RULE_FROM_FP ? frame->fp : frame->sp) + (int64_t)rule.cfa_offset;
}

/* The same rule for this frame, but never counting from Arm32's r7, which cfa_by() does not know.
 */
static inline struct rule without_thumb_fp(struct rule rule, const struct frame *frame)
{
    if (rule.flags & RULE_FROM_THUMB_FP)
        rule.cfa_offset = (int32_t)((uint32_t)rule.cfa_offset + frame->thumb_fp - frame->sp);
    rule.flags &= ~RULE_FROM_THUMB_FP;
    return rule;
}

/* Go on arm64 saves the frame pointer just below its stack pointer. Gives 0 if it is unknown. */
__attribute__((cold)) uint64_t fp_outside_window(const struct stepper *stepper, uint64_t slot);

/* Steps by a RULE_SIMPLE, within the window. It knows nothing of Thumb. */
__attribute__((always_inline)) static inline enum outcome step_simply(const struct stepper *stepper,
                                                                      struct rule rule,
                                                                      const struct frame *frame,
                                                                      struct frame *caller)
{
    uint64_t cfa = cfa_by(rule, frame);
    uint64_t pc = frame->lr;
    if (rule.flags & RULE_RETURN_IN_LR) {
        if (!pc || cfa < frame->sp)
            return INVALID_FRAME;
    } else if (cfa <= frame->sp) {
        return INVALID_FRAME;
    } else if (!read_word(&stepper->copy, cfa + (int64_t)rule.return_offset, &pc)) {
        return OUTSIDE_COPY;
    }

    /* A slot below the stack pointer has been popped, though a rule may still name it. */
    uint64_t fp = frame->fp;
    uint64_t slot = cfa + (int64_t)rule.fp_offset;
    if ((rule.flags & RULE_FP_SAVED) &&
        (rule.flags & RULE_FP_SAVED_IF_SET ? slot == fp : slot >= frame->sp) &&
        !read_word(&stepper->copy, slot, &fp))
        fp = fp_outside_window(stepper, slot);
    *caller = (struct frame){
        .pc = pc & stepper->address_mask,
        .sp = cfa,
        .fp = fp,
        .interrupted = rule.flags & RULE_CALLER_INTERRUPTED,
        .sp_is_estimate =
            (rule.flags & RULE_FROM_FP) && (rule.flags & (RULE_GUESSED | RULE_IN_JIT_CODE)),
    };
    return FOUND;
}

#endif
