/*
 * A rule says how to get from a frame to its caller. It holds for one address, and is small enough
 * to be cached for each. The CFA is the stack pointer that the caller has once the frame is gone.
 */
#ifndef UNWIND_RULE_H
#define UNWIND_RULE_H

#include "machine.h"

enum rule_kind {
    RULE_SIMPLE,       /* the offsets in the rule describe the frame */
    RULE_FULL_CFI,     /* the CFI uses expressions or other registers, and must be evaluated */
    RULE_SIGNAL,       /* the kernel has saved all registers, at the CFA */
    RULE_CALLS_C,      /* the offsets describe a frame on another stack; see cgo.h */
    RULE_OUTERMOST,    /* there is no caller */
    RULE_UNKNOWN_SIZE, /* the frame's size is unknown, and it keeps no frame pointer */
    RULE_NO_FILE,
    RULE_DEFERRED, /* not looked up, which is slow in JIT code, since a runtime may do the step */
};

enum rule_flags {
    RULE_FROM_FP = 1 << 0,      /* the CFA counts from the frame pointer, not the stack pointer */
    RULE_RETURN_IN_LR = 1 << 1, /* the return address is not on the stack */
    RULE_FP_SAVED = 1 << 2,     /* otherwise the caller's frame pointer is this frame's */
    RULE_FP_SAVED_IF_SET = 1 << 3,    /* saved only once the frame pointer points at the slot */
    RULE_CALLER_INTERRUPTED = 1 << 4, /* the caller resumes at an address that follows no call */
    RULE_SWITCHES_STACK = 1 << 5,

    /* Where it came from. With none of these, it was worked out from the instructions. */
    RULE_FROM_CFI = 1 << 6,
    RULE_FROM_GO = 1 << 7,
    RULE_GUESSED = 1 << 8, /* nothing is known, so the frame pointer is taken on trust */

    /* What is known of the address itself. */
    RULE_VALID_RETURN = 1 << 9,      /* it can be a return address */
    RULE_SYNTHETIC_RETURN = 1 << 10, /* a kernel or a runtime pushed it, not a call */
    RULE_AFTER_INDIRECT_CALL = 1 << 11,
    RULE_IN_JIT_CODE = 1 << 12, /* it is in code that has no file */

    /* Only on Arm32. */
    RULE_FROM_THUMB_FP = 1 << 13, /* the CFA counts from r7 */
    RULE_FROM_EXIDX = 1 << 14,
};

struct rule {
    int32_t cfa_offset;
    int32_t return_offset; /* from the CFA, as is the next */
    int32_t fp_offset;
    uint16_t flags;       /* enum rule_flags */
    uint8_t kind;         /* enum rule_kind */
    int8_t thumb_fp_slot; /* in words from the CFA; 0 unless Arm32's r7 is saved */
};

static inline struct rule frame_pointer_rule(const struct machine *machine)
{
    /* Arm32's compilers agree neither on the register nor on where in a frame it points. */
    if (is_arm32(machine))
        return (struct rule){.kind = RULE_UNKNOWN_SIZE};
    int32_t word = (int32_t)machine->word_size;
    return (struct rule){2 * word,    -word, -2 * word, RULE_FROM_FP | RULE_FP_SAVED | RULE_GUESSED,
                         RULE_SIMPLE, 0};
}

static inline bool fits_in_rule(int64_t offset)
{
    return offset == (int32_t)offset;
}

/* False if the rule has no room for that offset. */
static inline bool set_thumb_fp_offset(struct rule *rule, int64_t offset)
{
    rule->thumb_fp_slot = (int8_t)(offset / 4);
    return rule->thumb_fp_slot * INT64_C(4) == offset;
}

#endif
