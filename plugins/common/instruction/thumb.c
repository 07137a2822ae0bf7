/* Decodes the instructions of Arm32's encoding Thumb that branch or build frames. */
#include "arm32_effects.h"

enum {
    HALF = 2,
    PC_AHEAD = 4, /* of the instruction that reads it */
    ADD = 8,
    SUBTRACT = 13
};

/* push and pop, as their wide forms without the list. */
static const uint32_t WIDE_PUSH = 0xe92d0000, WIDE_POP = 0xe8bd0000;

static void branch(struct instruction *instruction, enum flow flow, int64_t halves)
{
    instruction->flow = flow;
    instruction->distance = halves * HALF + PC_AHEAD;
}

static int64_t negated_if(bool negates, int64_t amount)
{
    return negates ? -amount : amount;
}

/* ---- 16 bits ---- */

static void describe_narrow_data(uint32_t half, struct instruction *instruction)
{
    unsigned low = field(half, 8, 3), any = field(half, 7, 1) << 3 | field(half, 0, 3);
    unsigned byte = field(half, 0, 8);
    if ((half & 0xfe00) == 0xb400) {
        arm32_access_many(instruction, WIDE_PUSH | byte | field(half, 8, 1) << ARM32_LR);
    } else if ((half & 0xfe00) == 0xbc00) {
        arm32_access_many(instruction, WIDE_POP | byte | field(half, 8, 1) << ARM32_PC);
    } else if ((half & 0xff00) == 0xb000) { /* add or sub sp, n */
        arm32_add(instruction, ARM32_SP, ARM32_SP,
                  negated_if(field(half, 7, 1), field(half, 0, 7)) * ARM32_WORD);
    } else if ((half & 0xf800) == 0xa800) { /* add rd, sp, n */
        arm32_add(instruction, low, ARM32_SP, (int64_t)byte * ARM32_WORD);
    } else if ((half & 0xf000) == 0x3000) { /* add or sub rd, n */
        arm32_add(instruction, low, low, negated_if(field(half, 11, 1), byte));
    } else if ((half & 0xfc00) == 0x1c00) { /* add or sub rd, rn, n */
        arm32_add(instruction, field(half, 0, 3), field(half, 3, 3),
                  negated_if(field(half, 9, 1), field(half, 6, 3)));
    } else if ((half & 0xf000) == 0x9000) { /* ldr, str, in the frame */
        arm32_access(instruction, (struct arm32_access){field(half, 11, 1), low, low, ARM32_SP,
                                                        byte * ARM32_WORD, true, true, false});
    } else if ((half & 0xff00) == 0x4600) { /* mov */
        arm32_add(instruction, any, field(half, 3, 4), 0);
    } else if ((half & 0xff00) == 0x4400) { /* add rd, rm */
        arm32_clobber(instruction, any);
    }
}

static void describe_narrow(uint32_t half, struct instruction *instruction)
{
    if (!half || (half & 0xff00) == 0xde00 || (half & 0xff00) == 0xbe00) {
        instruction->flow = FLOW_UNKNOWN; /* data, udf, bkpt */
    } else if (half == 0x4778) {          /* bx pc: on to Arm code, so without the Thumb bit */
        instruction->flow = FLOW_JUMP;
        instruction->distance = PC_AHEAD - 1;
    } else if ((half & 0xff87) == 0x4700) { /* bx */
        arm32_add(instruction, ARM32_PC, field(half, 3, 4), 0);
    } else if ((half & 0xff87) == 0x4780) { /* blx */
        arm32_call(instruction, FLOW_INDIRECT_CALL);
    } else if ((half & 0xf800) == 0xe000) { /* b */
        branch(instruction, FLOW_JUMP, signed_field(half, 0, 11));
    } else if ((half & 0xf000) == 0xd000 && field(half, 8, 4) < ARM32_ALWAYS) {
        branch(instruction, FLOW_BRANCH, signed_field(half, 0, 8));
    } else if ((half & 0xf500) == 0xb100) { /* cbz, cbnz */
        branch(instruction, FLOW_BRANCH, field(half, 9, 1) << 5 | field(half, 3, 5));
    } else if (half == 0xbf00) {
        instruction->flow = FLOW_PADDING;
    } else {
        describe_narrow_data(half, instruction);
    }
}

/* ---- 32 bits, with the first half on top ---- */

static uint32_t twelve_bits(uint32_t word)
{
    return field(word, 26, 1) << 11 | field(word, 12, 3) << 8 | field(word, 0, 8);
}

static uint32_t expanded_constant(uint32_t bits)
{
    static const uint32_t spreads[] = {1, 0x00010001, 0x01000100, 0x01010101};
    if (bits < 0x400)
        return field(bits, 0, 8) * spreads[bits >> 8];
    return (0x80 | field(bits, 0, 7)) << (32 - (bits >> 7));
}

static void describe_arithmetic(uint32_t word, struct instruction *instruction)
{
    unsigned operation = field(word, 21, 4);
    unsigned target = field(word, 8, 4), source = field(word, 16, 4);
    if (target == ARM32_PC) /* it only compares */
        return;
    if ((word & 0xfa000000) == 0xf0000000 && (operation == ADD || operation == SUBTRACT))
        arm32_add(instruction, target, source,
                  negated_if(operation == SUBTRACT, expanded_constant(twelve_bits(word))));
    else if ((word & 0xfbf00000) == 0xf2000000 ||
             (word & 0xfbf00000) == 0xf2a00000) /* addw, subw */
        arm32_add(instruction, target, source, negated_if(operation, twelve_bits(word)));
    else if ((word & 0xffef70f0) == 0xea4f0000) /* mov */
        arm32_add(instruction, target, field(word, 0, 4), 0);
    else
        arm32_clobber(instruction, target);
}

static void describe_wide_data(uint32_t word, struct instruction *instruction)
{
    unsigned first = field(word, 12, 4), base = field(word, 16, 4);
    struct arm32_access access = {field(word, 20, 1), first, first, base,
                                  field(word, 0, 12), true,  true,  false};
    if ((word & 0xfe400000) == 0xe8000000) { /* ldm, stm */
        arm32_access_many(instruction, word);
    } else if ((word & 0xfe400000) == 0xe8400000 && (word & 0x01200000)) { /* ldrd, strd */
        access.second = field(word, 8, 4);
        access.distance = field(word, 0, 8) * ARM32_WORD;
        access.adds = field(word, 23, 1);
        access.indexes_before = field(word, 24, 1);
        access.writes_back = field(word, 21, 1);
        arm32_access(instruction, access);
    } else if ((word & 0xffe00000) == 0xf8c00000 || (word & 0xffff0000) == 0xf85f0000) {
        arm32_access(instruction, access);          /* ldr, str */
    } else if ((word & 0xffe00800) == 0xf8400800) { /* likewise, with a short offset */
        access.distance = field(word, 0, 8);
        access.adds = field(word, 9, 1);
        access.indexes_before = field(word, 10, 1);
        access.writes_back = field(word, 8, 1);
        arm32_access(instruction, access);
    } else if ((word & 0xfff00800) == 0xf8500000) { /* ldr with an index */
        arm32_clobber(instruction, first);
    } else if ((word & 0xfe200e00) == 0xec200a00) { /* vldm, vstm */
        arm32_access_vectors(instruction, word);
    } else if ((word & 0xf8008000) == 0xf0000000 || (word & 0xfe000000) == 0xea000000) {
        describe_arithmetic(word, instruction);
    }
}

static void describe_wide_branch(uint32_t word, struct instruction *instruction)
{
    unsigned sign = field(word, 26, 1), j1 = field(word, 13, 1), j2 = field(word, 11, 1);
    unsigned low = field(word, 0, 11);
    if (field(word, 14, 1)) {
        arm32_call(instruction, FLOW_CALL);
    } else if (field(word, 12, 1)) {
        unsigned top = sign << 2 | (j1 == sign) << 1 | (j2 == sign);
        branch(instruction, FLOW_JUMP,
               signed_field(top << 21 | field(word, 16, 10) << 11 | low, 0, 24));
    } else if (field(word, 22, 4) < ARM32_ALWAYS) {
        unsigned top = sign << 2 | j2 << 1 | j1;
        branch(instruction, FLOW_BRANCH,
               signed_field(top << 17 | field(word, 16, 6) << 11 | low, 0, 20));
    } else if ((word & 0xfff0f000) == 0xf7f0a000) { /* udf */
        instruction->flow = FLOW_UNKNOWN;
    } else if (word == 0xf3af8000) {
        instruction->flow = FLOW_PADDING;
    }
}

static struct instruction decode_one(pk_cursor code)
{
    uint32_t word = pk_cursor_u16(&code);
    struct instruction instruction = {.size = HALF};
    if (word < 0xe800) {
        describe_narrow(word, &instruction);
        return instruction;
    }
    word = word << 16 | pk_cursor_u16(&code);
    instruction.size += HALF;
    if (code.failed) {
        instruction.flow = FLOW_UNKNOWN;
    } else if ((word & 0xffffffe0) == 0xe8dff000) {
        /* tbb, tbh. Every case of a switch has the same frame, so the first stands for all. */
        branch(&instruction, FLOW_JUMP,
               field(word, 4, 1) ? pk_cursor_u16(&code) : pk_cursor_u8(&code));
    } else if ((word & 0xf8008000) == 0xf0008000) {
        describe_wide_branch(word, &instruction);
    } else {
        describe_wide_data(word, &instruction);
    }
    return instruction;
}

struct instruction thumb_decode(pk_cursor code)
{
    struct instruction instruction = decode_one(code);
    uint32_t half = pk_cursor_u16(&code);
    if ((half & 0xff00) != 0xbf00 || !field(half, 0, 4))
        return instruction;

    /* `it` makes up to four instructions conditional. */
    uint32_t size = HALF;
    bool matters = false;
    for (int left = 4 - __builtin_ctz(half); left; left--) {
        struct instruction guarded = decode_one(code);
        pk_cursor_bytes(&code, guarded.size);
        size += guarded.size;
        matters |= arm32_shapes_frame(&guarded);
    }
    instruction.skip = matters ? size : 0;
    return instruction;
}
