/*
 * Machine instructions, reduced to what matters for finding a caller: where control goes next, and
 * what happens to the stack pointer, the frame pointer and the link register.
 */
#ifndef PROFKIT_INSTRUCTION_H
#define PROFKIT_INSTRUCTION_H

#include "base/cursor.h"

#define INSTRUCTION_SIZE_MAX 15

/* The registers that nearly every frame is found with. */
enum role {
    ROLE_SP,
    ROLE_FP,
    ROLE_LR,
    ROLE_THUMB_FP, /* Arm32 has two frame pointers: r11, and r7 in Thumb code */
    ROLE_COUNT,
    ROLE_OTHER = ROLE_COUNT,
    /* Only x86_decode_all() tells the others apart, as this plus their number in the encoding. */
    ROLE_X86,
    ROLE_X86_END = ROLE_X86 + 16
};

enum effect_kind {
    EFFECT_SET,   /* target = base + offset; with a base of ROLE_OTHER, anything at all */
    EFFECT_LOAD,  /* target = memory[base + offset] */
    EFFECT_STORE, /* memory[base + offset] = target */
};

struct effect {
    enum effect_kind kind;
    enum role target;
    enum role base;
    int64_t offset;
};

enum flow {
    FLOW_NEXT,
    FLOW_PADDING,
    FLOW_CALL,
    FLOW_INDIRECT_CALL,
    FLOW_JUMP,
    FLOW_BRANCH,
    FLOW_RETURN,        /* or a tail call through a table of imports */
    FLOW_INDIRECT_JUMP, /* on Arm32: a switch, or a tail call through a pointer */
    FLOW_UNKNOWN        /* a computed jump, a trap, or bytes that are no instruction */
};

struct instruction {
    enum flow flow;
    uint32_t size;
    int64_t distance; /* from its start to the target of a jump or a branch */
    uint32_t skip; /* if a condition can skip it, from its start to where the code then goes on */
    uint32_t effect_count;
    struct effect effects[6];
};

/* Each decodes the instruction that `code` starts with. */
struct instruction x86_decode(pk_cursor code);
struct instruction arm64_decode(pk_cursor code);
struct instruction arm_decode(pk_cursor code);
struct instruction thumb_decode(pk_cursor code);

/* Also gives what moves, pushes and plain arithmetic do to the other general registers. */
struct instruction x86_decode_all(pk_cursor code);

static inline void add_effect(struct instruction *instruction, enum effect_kind kind,
                              enum role target, enum role base, int64_t offset)
{
    if (target != ROLE_OTHER)
        instruction->effects[instruction->effect_count++] =
            (struct effect){kind, target, base, offset};
}

static inline void add_clobber(struct instruction *instruction, enum role target)
{
    add_effect(instruction, EFFECT_SET, target, ROLE_OTHER, 0);
}

#endif
