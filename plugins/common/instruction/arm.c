/* Decodes the instructions of Arm32's encoding Arm that branch or build frames. */
#include "arm32_effects.h"

enum {
    INSTRUCTION_SIZE = 4,
    PC_AHEAD = 8, /* of the instruction that reads it */
    UNCONDITIONAL_SET = 15,
    RUN_MAX = 32,
    SUBTRACT = 2,
    ADD = 4
};

static uint32_t rotated_constant(uint32_t word)
{
    uint32_t value = field(word, 0, 8), turn = 2 * field(word, 8, 4);
    return value >> turn | value << (-turn & 31);
}

static void describe_access(uint32_t word, bool loads, unsigned count, unsigned distance,
                            struct instruction *instruction)
{
    unsigned first = field(word, 12, 4);
    arm32_access(instruction, (struct arm32_access){.loads = loads,
                                                    .first = first,
                                                    .second = first + count - 1,
                                                    .base = field(word, 16, 4),
                                                    .distance = distance,
                                                    .adds = field(word, 23, 1),
                                                    .indexes_before = field(word, 24, 1),
                                                    .writes_back = field(word, 21, 1)});
}

static void describe_arithmetic(uint32_t word, struct instruction *instruction)
{
    unsigned operation = field(word, 21, 4), target = field(word, 12, 4);
    if (field(word, 25, 1) && (operation == ADD || operation == SUBTRACT)) {
        int64_t amount = rotated_constant(word);
        arm32_add(instruction, target, field(word, 16, 4), operation == ADD ? amount : -amount);
    } else if ((word & 0x0fef0ff0) == 0x01a00000) { /* mov */
        arm32_add(instruction, target, field(word, 0, 4), 0);
    } else if (operation >> 2 != 2) { /* those only compare */
        arm32_clobber(instruction, target);
    }
}

static void describe_data(uint32_t word, struct instruction *instruction)
{
    if ((word & 0x0e000000) == 0x08000000) { /* ldm, stm */
        arm32_access_many(instruction, word);
    } else if ((word & 0x0e400000) == 0x04000000) { /* ldr, str */
        describe_access(word, field(word, 20, 1), 1, field(word, 0, 12), instruction);
    } else if ((word & 0x0e500010) == 0x06100000) { /* ldr with an index */
        arm32_clobber(instruction, field(word, 12, 4));
    } else if ((word & 0x0e5010d0) == 0x004000d0) { /* ldrd, strd */
        describe_access(word, !field(word, 5, 1), 2, field(word, 8, 4) << 4 | field(word, 0, 4),
                        instruction);
    } else if ((word & 0x0e200e00) == 0x0c200a00) { /* vldm, vstm */
        arm32_access_vectors(instruction, word);
    } else if ((word & 0x0c000000) == 0 && (word & 0x02000090) != 0x90) {
        describe_arithmetic(word, instruction);
    }
}

static void describe(uint32_t word, struct instruction *instruction)
{
    if (!word || (word & 0xfff000f0) == 0xe7f000f0 || (word & 0xfff000f0) == 0xe1200070) {
        instruction->flow = FLOW_UNKNOWN;           /* data, udf, bkpt */
    } else if ((word & 0x0f000000) == 0x0a000000) { /* b */
        instruction->flow = field(word, 28, 4) == ARM32_ALWAYS ? FLOW_JUMP : FLOW_BRANCH;
        instruction->distance = signed_field(word, 0, 24) * INSTRUCTION_SIZE + PC_AHEAD;
    } else if ((word & 0x0f000000) == 0x0b000000) { /* bl */
        arm32_call(instruction, FLOW_CALL);
    } else if ((word & 0x0ffffff0) == 0x012fff30) { /* blx */
        arm32_call(instruction, FLOW_INDIRECT_CALL);
    } else if ((word & 0x0fffffff) == 0x01a0e00f) { /* mov lr, pc: the next one calls */
        arm32_call(instruction, FLOW_INDIRECT_CALL);
        instruction->size = PC_AHEAD;
    } else if ((word & 0x0ffffff0) == 0x012fff10) { /* bx */
        arm32_add(instruction, ARM32_PC, field(word, 0, 4), 0);
    } else if (word == 0xe320f000) {
        instruction->flow = FLOW_PADDING;
    } else {
        describe_data(word, instruction);
    }
}

struct instruction arm_decode(pk_cursor code)
{
    uint32_t word = pk_cursor_u32(&code);
    unsigned condition = field(word, 28, 4);
    struct instruction instruction = {.size = INSTRUCTION_SIZE};
    if (condition != UNCONDITIONAL_SET)
        describe(word, &instruction);
    else if ((word & 0x0e000000) == 0x0a000000) /* blx to Thumb code */
        arm32_call(&instruction, FLOW_CALL);

    /* The instructions that follow with the same condition are skipped with it. */
    if (word && condition < ARM32_ALWAYS && instruction.flow != FLOW_BRANCH &&
        arm32_shapes_frame(&instruction))
        do
            instruction.skip += INSTRUCTION_SIZE;
        while (field(pk_cursor_u32(&code), 28, 4) == condition && instruction.skip < RUN_MAX);
    return instruction;
}
