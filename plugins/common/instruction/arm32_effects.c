#include "arm32_effects.h"

static enum role role_of(unsigned number)
{
    switch (number) {
    case 7:
        return ROLE_THUMB_FP;
    case 11:
        return ROLE_FP;
    case ARM32_SP:
        return ROLE_SP;
    case ARM32_LR:
        return ROLE_LR;
    default:
        return ROLE_OTHER;
    }
}

void arm32_add(struct instruction *instruction, unsigned target, unsigned source, int64_t amount)
{
    if (target != ARM32_PC)
        add_effect(instruction, EFFECT_SET, role_of(target), role_of(source), amount);
    else if (!amount && (source == ARM32_LR || source == ARM32_IP))
        instruction->flow = FLOW_RETURN;
    else
        instruction->flow = FLOW_INDIRECT_JUMP;
}

void arm32_clobber(struct instruction *instruction, unsigned target)
{
    if (target == ARM32_PC)
        instruction->flow = FLOW_INDIRECT_JUMP;
    add_clobber(instruction, role_of(target));
}

void arm32_call(struct instruction *instruction, enum flow flow)
{
    instruction->flow = flow;
    add_clobber(instruction, ROLE_LR);
}

/* Popping the pc is told as popping the link register and returning to it. */
static void transfer(struct instruction *instruction, bool loads, unsigned number, unsigned base,
                     int64_t offset)
{
    if (loads && number == ARM32_PC) {
        instruction->flow = FLOW_RETURN;
        if (base == ARM32_IP || base == ARM32_PC)
            return;
        number = ARM32_LR;
    }
    add_effect(instruction, loads ? EFFECT_LOAD : EFFECT_STORE, role_of(number), role_of(base),
               offset);
}

void arm32_access(struct instruction *instruction, struct arm32_access access)
{
    int64_t change = access.adds ? access.distance : -(int64_t)access.distance;
    int64_t offset = access.indexes_before ? change : 0;
    /* The second goes first, since the first may be the base. */
    if (access.second != access.first)
        transfer(instruction, access.loads, access.second, access.base, offset + ARM32_WORD);
    transfer(instruction, access.loads, access.first, access.base, offset);
    if ((access.writes_back || !access.indexes_before) && access.base != ARM32_PC)
        arm32_add(instruction, access.base, access.base, change);
}

void arm32_access_many(struct instruction *instruction, uint32_t word)
{
    bool loads = field(word, 20, 1), rises = field(word, 23, 1), steps_first = field(word, 24, 1);
    unsigned base = field(word, 16, 4), list = field(word, 0, 16);
    int64_t size = __builtin_popcount(list) * (int64_t)ARM32_WORD;
    int64_t lowest = (rises ? 0 : -size) + (rises == steps_first ? ARM32_WORD : 0);
    /* The base goes last, since the others are found through it. */
    for (unsigned turn = 1; turn <= 16; turn++) {
        unsigned number = (base + turn) % 16;
        int64_t below = __builtin_popcount(list & ((1U << number) - 1));
        if (field(list, number, 1))
            transfer(instruction, loads, number, base, lowest + below * ARM32_WORD);
    }
    if (field(word, 21, 1) && base != ARM32_PC)
        arm32_add(instruction, base, base, rises ? size : -size);
}

void arm32_access_vectors(struct instruction *instruction, uint32_t word)
{
    unsigned base = field(word, 16, 4);
    int64_t size = field(word, 0, 8) * (int64_t)ARM32_WORD;
    if (base != ARM32_PC)
        arm32_add(instruction, base, base, field(word, 23, 1) ? size : -size);
}

bool arm32_shapes_frame(const struct instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->effect_count; i++)
        if (instruction->effects[i].target == ROLE_SP)
            return true;
    return instruction->flow != FLOW_NEXT && instruction->flow != FLOW_PADDING;
}
