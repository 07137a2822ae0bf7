/* What Arm and Thumb, the two encodings of Arm32, have in common. Registers go by number. */
#ifndef PROFKIT_INSTRUCTION_ARM32_EFFECTS_H
#define PROFKIT_INSTRUCTION_ARM32_EFFECTS_H

#include "fields.h"
#include "instruction.h"

enum {
    ARM32_WORD = 4,
    ARM32_IP = 12, /* carries the targets of PLT stubs and veneers */
    ARM32_SP = 13,
    ARM32_LR = 14,
    ARM32_PC = 15,
    ARM32_ALWAYS = 14 /* as a condition */
};

/* A load or a store of one register, or of two that lie side by side. */
struct arm32_access {
    bool loads;
    unsigned first, second; /* the same, for one */
    unsigned base;
    unsigned distance;
    bool adds;           /* the distance to the base, or else subtracts it */
    bool indexes_before; /* the access, or else only afterwards */
    bool writes_back;
};

void arm32_add(struct instruction *instruction, unsigned target, unsigned source, int64_t amount);
void arm32_clobber(struct instruction *instruction, unsigned target);
void arm32_call(struct instruction *instruction, enum flow flow);
void arm32_access(struct instruction *instruction, struct arm32_access access);

/* These take a word as Arm encodes it. Thumb has the same fields, with its first half on top. */
void arm32_access_many(struct instruction *instruction, uint32_t word);
void arm32_access_vectors(struct instruction *instruction, uint32_t word);

/* Whether it matters to a walk if this instruction is skipped. */
bool arm32_shapes_frame(const struct instruction *instruction);

#endif
