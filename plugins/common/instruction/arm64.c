/* Decodes the arm64 instructions that branch or build frames. */
#include "fields.h"
#include "instruction.h"

enum {
    WORD = 8,
    INSTRUCTION_SIZE = 4,
    VENEER_FIRST = 16, /* x16 and x17 carry the targets of PLT stubs and tail calls */
    VENEER_LAST = 17,
    FRAME_POINTER = 29,
    LINK_REGISTER = 30,
    STACK_POINTER = 31 /* where an instruction does not take it for zero */
};

/* How a load or a store uses its offset. */
enum indexing {
    INDEX_AFTER = 1,
    INDEX_ONLY = 2,
    INDEX_BEFORE = 3
};

static enum role data_role(uint32_t word, unsigned low)
{
    unsigned number = field(word, low, 5);
    return number == FRAME_POINTER ? ROLE_FP : number == LINK_REGISTER ? ROLE_LR : ROLE_OTHER;
}

static enum role address_role(uint32_t word, unsigned low)
{
    return field(word, low, 5) == STACK_POINTER ? ROLE_SP : data_role(word, low);
}

static void describe_access(uint32_t word, enum role first, enum role second, int64_t offset,
                            unsigned indexing, struct instruction *instruction)
{
    enum effect_kind kind = field(word, 22, 1) ? EFFECT_LOAD : EFFECT_STORE;
    enum role base = address_role(word, 5);
    int64_t accessed = indexing == INDEX_AFTER ? 0 : offset;
    /* The second goes first, since the first may be the base: ldp x29, x30, [x29]. */
    add_effect(instruction, kind, second, base, accessed + WORD);
    add_effect(instruction, kind, first, base, accessed);
    if (indexing == INDEX_AFTER || indexing == INDEX_BEFORE)
        add_effect(instruction, EFFECT_SET, base, base, offset);
}

static void describe_data(uint32_t word, struct instruction *instruction)
{
    if ((word & 0xbf800000) == 0x91000000) { /* add or subtract a constant */
        int64_t amount = (int64_t)field(word, 10, 12) << (field(word, 22, 1) ? 12 : 0);
        add_effect(instruction, EFFECT_SET, address_role(word, 0), address_role(word, 5),
                   field(word, 30, 1) ? -amount : amount);
    } else if ((word & 0xfe000000) == 0xa8000000) { /* a pair of words */
        describe_access(word, data_role(word, 0), data_role(word, 10),
                        signed_field(word, 15, 7) * WORD, field(word, 23, 2), instruction);
    } else if ((word & 0x3e000000) == 0x2c000000) { /* a pair of vector registers */
        describe_access(word, ROLE_OTHER, ROLE_OTHER,
                        signed_field(word, 15, 7) * (4 << field(word, 30, 2)), field(word, 23, 2),
                        instruction);
    } else if ((word & 0x3b200000) == 0x38000000) { /* one register, at a signed offset */
        bool is_word = (word & 0xff800000) == 0xf8000000;
        describe_access(word, is_word ? data_role(word, 0) : ROLE_OTHER, ROLE_OTHER,
                        signed_field(word, 12, 9), field(word, 10, 2), instruction);
    } else if ((word & 0xff800000) == 0xf9000000) { /* one word, at a scaled offset */
        describe_access(word, data_role(word, 0), ROLE_OTHER, field(word, 10, 12) * WORD,
                        INDEX_ONLY, instruction);
    } else if ((word & 0xbfe00000) == 0x8b200000 || (word & 0xff800000) == 0x92000000) {
        add_clobber(instruction, address_role(word, 0)); /* alloca, or realignment */
    } else if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000) {
        add_clobber(instruction, data_role(word, 0)); /* any other arithmetic */
    }
}

struct instruction arm64_decode(pk_cursor code)
{
    uint32_t word = pk_cursor_u32(&code);
    struct instruction instruction = {.size = INSTRUCTION_SIZE};
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        instruction.flow = field(word, 31, 1) ? FLOW_CALL : FLOW_JUMP;
        instruction.distance = signed_field(word, 0, 26) * INSTRUCTION_SIZE;
    } else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
        instruction.flow = FLOW_BRANCH; /* b.cond, cbz, cbnz */
        instruction.distance = signed_field(word, 5, 19) * INSTRUCTION_SIZE;
    } else if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
        instruction.flow = FLOW_BRANCH;
        instruction.distance = signed_field(word, 5, 14) * INSTRUCTION_SIZE;
    } else if ((word & 0xfffff000) == 0xd65f0000) { /* ret, with or without authentication */
        instruction.flow = FLOW_RETURN;
    } else if ((word & 0xfefff000) == 0xd63f0000) { /* blr, likewise */
        instruction.flow = FLOW_INDIRECT_CALL;
    } else if ((word & 0xfefff000) == 0xd61f0000) { /* br, likewise */
        unsigned target = field(word, 5, 5);
        instruction.flow =
            target == VENEER_FIRST || target == VENEER_LAST ? FLOW_RETURN : FLOW_UNKNOWN;
    } else if (word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000) { /* udf, brk */
        instruction.flow = FLOW_UNKNOWN;
    } else if (word == 0xd503201f) {
        instruction.flow = FLOW_PADDING;
    } else {
        describe_data(word, &instruction);
    }
    if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_INDIRECT_CALL)
        add_clobber(&instruction, ROLE_LR);
    return instruction;
}
