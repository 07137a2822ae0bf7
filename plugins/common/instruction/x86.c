/* Decodes x86-64 instructions: the length of any, and the effects of those that build frames. */
#include "instruction.h"

#include "base/memory.h"

/*
 * What follows each opcode, 16 opcodes a row:
 *   .  nothing         m  ModRM                 t  ModRM, and for `test` 1 byte
 *   b  1 byte          B  ModRM and 1 byte      T  ModRM, and for `test` 2 or 4 bytes
 *   z  2 or 4 bytes    Z  ModRM and 2 or 4      v  2, 4 or 8 bytes
 *   w  2 bytes         j  4 bytes               a  an address
 *   p  it is a prefix  x  it is invalid, or of no use to follow
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "pppppppppppppppp"
                                     "................"
                                     "xxxmppppzZbB...."
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "aaaa....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZx.xxxbxx"
                                     "mmmmxxx.mmmmmmmm"
                                     "bbbbbbbbjjxb...."
                                     "pxppx.tT......mm";

static const char two_byte_forms[] = "mmmmx.....xxxm.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmxxxxmmmmmmmm"
                                     "......x.xxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mmmmmmmm"
                                     "jjjjjjjjjjjjjjjj"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBmxx...mBmmm"
                                     "mmmmmmmmmxBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmx";

enum opcode_map {
    MAP_ONE_BYTE,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A
};

enum rex_bits {
    REX_B = 1 << 0,
    REX_X = 1 << 1,
    REX_R = 1 << 2,
    REX_W = 1 << 3
};

enum {
    WORD = 8,
    RSP = 4,
    RBP = 5,
    NO_REGISTER = 16,
    RIP = 17
};

struct encoding {
    unsigned rex;
    bool narrow;  /* it has the operand size prefix */
    bool near;    /* it has the address size prefix */
    bool vector;  /* VEX or EVEX */
    unsigned map; /* enum opcode_map */
    unsigned opcode;
    unsigned operation; /* the three bits in the middle of ModRM */
    unsigned reg;       /* those bits, as a register */
    unsigned direct;    /* the other operand, if it is a register */
    unsigned base;      /* or else its base, if it has no index */
    int64_t displacement;
    int64_t immediate;
};

static int64_t read_signed(pk_cursor *code, unsigned size)
{
    switch (size) {
    case 1:
        return (int8_t)pk_cursor_u8(code);
    case 2:
        return (int16_t)pk_cursor_u16(code);
    case 4:
        return (int32_t)pk_cursor_u32(code);
    case 8:
        return (int64_t)pk_cursor_u64(code);
    default:
        return 0;
    }
}

/* Reads the prefixes and the opcode, and returns the form of the rest. */
static char read_opcode(pk_cursor *code, struct encoding *encoding)
{
    unsigned byte = pk_cursor_u8(code);
    for (; one_byte_forms[byte] == 'p'; byte = pk_cursor_u8(code)) {
        encoding->rex = byte >> 4 == 4 ? byte : 0;
        encoding->narrow |= byte == 0x66;
        encoding->near |= byte == 0x67;
    }
    encoding->vector = byte == 0xc4 || byte == 0xc5 || byte == 0x62;
    if (encoding->vector) {
        unsigned selector = pk_cursor_u8(code);
        encoding->map = byte == 0xc5 ? MAP_0F : selector & 7;
        pk_cursor_bytes(code, byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2);
        byte = pk_cursor_u8(code);
    } else if (byte == 0x0f) {
        byte = pk_cursor_u8(code);
        encoding->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
        if (encoding->map != MAP_0F)
            byte = pk_cursor_u8(code);
    }
    encoding->opcode = byte;
    switch (encoding->map) {
    case MAP_ONE_BYTE:
        return one_byte_forms[byte];
    case MAP_0F:
        return two_byte_forms[byte];
    case MAP_0F3A:
        return 'B';
    default:
        return 'm';
    }
}

static unsigned widened(const struct encoding *encoding, unsigned bits, unsigned rex_bit)
{
    return (bits & 7) | (encoding->rex & rex_bit ? 8 : 0);
}

static void read_modrm(pk_cursor *code, struct encoding *encoding)
{
    unsigned modrm = pk_cursor_u8(code);
    unsigned mode = modrm >> 6;
    encoding->operation = modrm >> 3 & 7;
    encoding->reg = widened(encoding, modrm >> 3, REX_R);
    if (mode == 3) {
        encoding->direct = widened(encoding, modrm, REX_B);
        return;
    }
    bool has_sib = (modrm & 7) == RSP;
    unsigned address = has_sib ? pk_cursor_u8(code) : modrm;
    bool has_base = mode != 0 || (address & 7) != RBP;
    bool has_index = has_sib && widened(encoding, address >> 3, REX_X) != RSP;
    if (has_base && !has_index)
        encoding->base = widened(encoding, address, REX_B);
    else if (!has_sib)
        encoding->base = RIP;
    encoding->displacement = read_signed(code, mode == 2 || !has_base ? 4 : mode);
}

static unsigned immediate_size(const struct encoding *encoding, char form)
{
    unsigned operand = encoding->narrow && !(encoding->rex & REX_W) ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'j':
        return 4;
    case 'z':
    case 'Z':
        return operand;
    case 'v':
        return encoding->rex & REX_W ? 8 : operand;
    case 'a':
        return encoding->near ? 4 : 8;
    case 't':
        return encoding->operation < 2 ? 1 : 0;
    case 'T':
        return encoding->operation < 2 ? operand : 0;
    default:
        return 0;
    }
}

static enum role role_of(unsigned number)
{
    if (number >= NO_REGISTER)
        return ROLE_OTHER;
    return number == RSP ? ROLE_SP : number == RBP ? ROLE_FP : ROLE_X86 + number;
}

static void add_push(struct instruction *instruction, enum role pushed)
{
    add_effect(instruction, EFFECT_STORE, pushed, ROLE_SP, -WORD);
    add_effect(instruction, EFFECT_SET, ROLE_SP, ROLE_SP, -WORD);
}

static void add_pop(struct instruction *instruction, enum role popped)
{
    add_effect(instruction, EFFECT_LOAD, popped, ROLE_SP, 0);
    add_effect(instruction, EFFECT_SET, ROLE_SP, ROLE_SP, WORD);
}

static void describe_moves(const struct encoding *encoding, struct instruction *instruction)
{
    enum role reg = role_of(encoding->reg);
    enum role direct = role_of(encoding->direct);
    enum role base = role_of(encoding->base);
    bool to_reg = encoding->opcode != 0x89;
    if (!(encoding->rex & REX_W))
        add_clobber(instruction, to_reg ? reg : direct);
    else if (encoding->direct != NO_REGISTER)
        add_effect(instruction, EFFECT_SET, to_reg ? reg : direct, to_reg ? direct : reg, 0);
    else if (encoding->opcode == 0x8d)
        add_effect(instruction, EFFECT_SET, reg, base, encoding->displacement);
    else
        add_effect(instruction, to_reg ? EFFECT_LOAD : EFFECT_STORE, reg, base,
                   encoding->displacement);
}

static void describe_arithmetic(const struct encoding *encoding, struct instruction *instruction)
{
    enum {
        ADD = 0,
        SUBTRACT = 5,
        COMPARE = 7
    };
    enum role target = role_of(encoding->direct);
    if (encoding->operation == ADD)
        add_effect(instruction, EFFECT_SET, target, target, encoding->immediate);
    else if (encoding->operation == SUBTRACT)
        add_effect(instruction, EFFECT_SET, target, target, -encoding->immediate);
    else if (encoding->operation != COMPARE)
        add_clobber(instruction, target);
}

static void describe_indirect(const struct encoding *encoding, struct instruction *instruction)
{
    enum {
        CALL = 2,
        JUMP = 4,
        PUSH = 6
    };
    if (encoding->operation == CALL)
        instruction->flow = FLOW_INDIRECT_CALL;
    else if (encoding->operation == JUMP)
        instruction->flow = encoding->base == RIP ? FLOW_RETURN : FLOW_UNKNOWN;
    else if (encoding->operation == PUSH)
        add_push(instruction, role_of(encoding->direct));
    else if (encoding->operation > CALL)
        instruction->flow = FLOW_UNKNOWN;
}

static void describe_one_byte(const struct encoding *encoding, struct instruction *instruction)
{
    unsigned opcode = encoding->opcode;
    enum role embedded = role_of(widened(encoding, opcode, REX_B));
    switch (opcode) {
    case 0x00: /* add %al, (...), which is what a run of zeros reads as */
        if (encoding->reg == 0 && encoding->base == 0 && encoding->displacement == 0)
            instruction->flow = FLOW_UNKNOWN;
        break;
    case 0x01 ... 0x37: /* add, or, adc, sbb, and, sub, xor */
        if (opcode % 8 == 1 || opcode % 8 == 3)
            add_clobber(instruction, role_of(opcode % 8 == 1 ? encoding->direct : encoding->reg));
        break;
    case 0x50 ... 0x57:
        add_push(instruction, embedded);
        break;
    case 0x58 ... 0x5f:
        add_pop(instruction, embedded);
        break;
    case 0x68: /* push a constant */
    case 0x6a:
    case 0x9c: /* pushf */
        add_push(instruction, ROLE_OTHER);
        break;
    case 0x8f: /* pop to memory */
    case 0x9d: /* popf */
        add_pop(instruction, ROLE_OTHER);
        break;
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3: /* loop, jrcxz */
        instruction->flow = FLOW_BRANCH;
        break;
    case 0x81:
    case 0x83:
        describe_arithmetic(encoding, instruction);
        break;
    case 0x63: /* movslq */
        add_clobber(instruction, role_of(encoding->reg));
        break;
    case 0x87: /* xchg */
        add_clobber(instruction, role_of(encoding->reg));
        add_clobber(instruction, role_of(encoding->direct));
        break;
    case 0x89: /* mov */
    case 0x8b:
    case 0x8d: /* lea */
        describe_moves(encoding, instruction);
        break;
    case 0x90:
        instruction->flow = FLOW_PADDING;
        break;
    case 0xb8 ... 0xbf: /* mov a constant */
        add_clobber(instruction, embedded);
        break;
    case 0xc2:
    case 0xc3:
        instruction->flow = FLOW_RETURN;
        break;
    case 0xc9: /* leave */
        add_effect(instruction, EFFECT_SET, ROLE_SP, ROLE_FP, 0);
        add_pop(instruction, ROLE_FP);
        break;
    case 0xe8:
        instruction->flow = FLOW_CALL;
        break;
    case 0xe9:
    case 0xeb:
        instruction->flow = FLOW_JUMP;
        break;
    case 0xff:
        describe_indirect(encoding, instruction);
        break;
    default:
        break;
    }
}

static void describe_two_byte(const struct encoding *encoding, struct instruction *instruction)
{
    switch (encoding->opcode) {
    case 0x1e: /* endbr64 */
    case 0x1f:
        instruction->flow = FLOW_PADDING;
        break;
    case 0x80 ... 0x8f:
        instruction->flow = FLOW_BRANCH;
        break;
    case 0x40 ... 0x4f: /* cmov */
    case 0xb6 ... 0xb7: /* movzx */
    case 0xbe ... 0xbf: /* movsx */
        add_clobber(instruction, role_of(encoding->reg));
        break;
    default:
        break;
    }
}

struct instruction x86_decode_all(pk_cursor code)
{
    uint64_t start = pk_cursor_offset(&code);
    struct encoding encoding = {.reg = NO_REGISTER, .direct = NO_REGISTER, .base = NO_REGISTER};
    char form = read_opcode(&code, &encoding);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
        read_modrm(&code, &encoding);
    encoding.immediate = read_signed(&code, immediate_size(&encoding, form));

    struct instruction instruction = {.size = pk_cursor_offset(&code) - start};
    instruction.distance = (int64_t)instruction.size + (int32_t)encoding.immediate;
    if (code.failed || form == 'x')
        instruction.flow = FLOW_UNKNOWN;
    else if (encoding.map == MAP_ONE_BYTE && !encoding.vector)
        describe_one_byte(&encoding, &instruction);
    else if (encoding.map == MAP_0F && !encoding.vector)
        describe_two_byte(&encoding, &instruction);
    return instruction;
}

struct instruction x86_decode(pk_cursor code)
{
    struct instruction instruction = x86_decode_all(code);
    uint32_t count = instruction.effect_count;
    instruction.effect_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct effect effect = instruction.effects[i];
        add_effect(&instruction, effect.kind, PK_MIN(effect.target, ROLE_OTHER),
                   PK_MIN(effect.base, ROLE_OTHER), effect.offset);
    }
    return instruction;
}
