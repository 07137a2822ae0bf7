#include "exidx.h"

enum {
    WORD = 4,
    ENTRY_SIZE = 8,
    CANNOT_UNWIND = 1,
    VECTOR_SIZE = 8,
    PROGRAM_WORDS_MAX = 256,
    FINISH = 0xb0,
    THUMB_FP = 7,
    FP = 11,
    SP = 13,
    LR = 14,
    PC = 15
};

#define IS_COMPACT UINT32_C(0x80000000)

/* ---- Running an entry ---- */

struct undoing {
    uint16_t base;  /* the flag of the register that `top` counts from; 0 for the stack pointer */
    int64_t top;    /* of what is left of the frame */
    unsigned saved; /* a bit for each register that has a slot */
    int64_t slots[16];
};

static bool pop(struct undoing *frame, unsigned registers)
{
    for (unsigned number = 0; number < PK_COUNT_OF(frame->slots); number++) {
        if (registers >> number & 1) {
            frame->slots[number] = frame->top;
            frame->top += WORD;
        }
    }
    frame->saved |= registers;
    return registers != 0;
}

static bool skip(struct undoing *frame, int64_t size)
{
    frame->top += size;
    return true;
}

static bool count_from(struct undoing *frame, unsigned number)
{
    frame->base = number == FP ? RULE_FROM_FP : RULE_FROM_THUMB_FP;
    frame->top = 0;
    return (number == FP || number == THUMB_FP) && !frame->saved;
}

static int64_t size_of_vectors(unsigned last)
{
    return (int64_t)(last + 1) * VECTOR_SIZE;
}

static bool run_one(struct undoing *frame, unsigned code, pk_cursor *program)
{
    switch (code) {
    case 0x00 ... 0x3f:
        return skip(frame, (int64_t)(code + 1) * WORD);
    case 0x40 ... 0x7f:
        return skip(frame, -(int64_t)(code - 0x40 + 1) * WORD);
    case 0x80 ... 0x8f: /* any of r4 to r15; none refuses to unwind */
        return pop(frame, ((code & 15) << 8 | pk_cursor_u8(program)) << 4);
    case 0x90 ... 0x9f:
        return count_from(frame, code & 15);
    case 0xa0 ... 0xaf: /* from r4 on, and perhaps the link register */
        return pop(frame, ((2U << (code & 7)) - 1) << 4 | (code >> 3 & 1) << LR);
    case 0xb1: { /* any of r0 to r3 */
        unsigned registers = pk_cursor_u8(program);
        return registers < 16 && pop(frame, registers);
    }
    case 0xb2: {
        uint64_t words = pk_cursor_uleb128(program);
        return words <= INT32_MAX && skip(frame, 0x204 + (int64_t)words * WORD);
    }
    case 0xb3: /* vectors, which the old fstmx pads with a word */
        return skip(frame, size_of_vectors(pk_cursor_u8(program) & 15) + WORD);
    case 0xb8 ... 0xbf:
        return skip(frame, size_of_vectors(code & 7) + WORD);
    case 0xc8 ... 0xc9:
        return skip(frame, size_of_vectors(pk_cursor_u8(program) & 15));
    case 0xd0 ... 0xd7:
        return skip(frame, size_of_vectors(code & 7));
    default: /* spare, or for microcontrollers and iWMMXt */
        return false;
    }
}

/* From the CFA; 0 if the register has no slot. */
static int64_t offset_of(const struct undoing *frame, unsigned number)
{
    return frame->saved >> number & 1 ? frame->slots[number] - frame->top : 0;
}

bool exidx_run(pk_cursor program, struct rule *rule)
{
    struct undoing frame = {0};
    while (pk_cursor_left(&program)) {
        unsigned code = pk_cursor_u8(&program);
        if (code == FINISH)
            break;
        if (!run_one(&frame, code, &program) || program.failed)
            return false;
    }
    int64_t return_offset = offset_of(&frame, frame.saved >> PC & 1 ? PC : LR);
    int64_t fp_offset = offset_of(&frame, FP);
    *rule = (struct rule){.cfa_offset = (int32_t)frame.top,
                          .return_offset = (int32_t)return_offset,
                          .fp_offset = (int32_t)fp_offset,
                          .flags = RULE_FROM_EXIDX | frame.base | (fp_offset ? RULE_FP_SAVED : 0) |
                                   (return_offset ? 0 : RULE_RETURN_IN_LR)};
    return !(frame.saved >> SP & 1) && fits_in_rule(frame.top) && fits_in_rule(return_offset) &&
           fits_in_rule(fp_offset) && set_thumb_fp_offset(rule, offset_of(&frame, THUMB_FP));
}

/* ---- Finding an entry ---- */

static pk_cursor bytes_at(const pk_elf *file, uint64_t address)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(file->handle, &size);
    uint64_t offset;
    return pk_cursor_from(pk_cursor_over(bytes, size, 0),
                          pk_elf_offset_of(file, address, &offset) ? offset : size);
}

/* An address is stored as its distance from the place that stores it, in 31 bits. */
static uint32_t address_from(uint64_t place, uint32_t word)
{
    return (uint32_t)place + ((word & ~IS_COMPACT) | (word << 1 & IS_COMPACT));
}

static uint32_t start_of_entry(const struct exidx *table, uint32_t index)
{
    uint64_t place = table->address + (uint64_t)index * ENTRY_SIZE;
    pk_cursor entry = bytes_at(table->file, place);
    return address_from(place, pk_cursor_u32(&entry));
}

/* Each word holds its instructions from the top down. The first begins with a header. */
static bool run_words(pk_cursor words, struct rule *rule)
{
    uint32_t word = pk_cursor_u32(&words);
    unsigned header = 1, more = 0;
    if (!(word & IS_COMPACT)) { /* a personality routine; those of compilers share this layout */
        word = pk_cursor_u32(&words);
        more = word >> 24;
    } else if (word >> 24 == 0x81 || word >> 24 == 0x82) {
        header = 2;
        more = word >> 16 & 0xff;
    } else if (word >> 24 != 0x80) {
        return false;
    }
    uint32_t program[PROGRAM_WORDS_MAX];
    for (unsigned i = 0; i <= more; i++)
        program[i] = __builtin_bswap32(i ? pk_cursor_u32(&words) : word);
    pk_cursor all = pk_cursor_over(program, (more + 1) * sizeof *program, 0);
    return !words.failed && exidx_run(pk_cursor_from(all, header), rule);
}

bool exidx_rule(const struct exidx *table, uint64_t address, struct rule *rule)
{
    uint32_t begun = 0;
    for (uint32_t end = table->count; begun < end;) {
        uint32_t middle = begun + (end - begun) / 2;
        if ((start_of_entry(table, middle) & ~THUMB_BIT) <= address)
            begun = middle + 1;
        else
            end = middle;
    }
    if (!begun)
        return false;
    uint64_t place = table->address + (uint64_t)begun * ENTRY_SIZE - WORD;
    pk_cursor rest = bytes_at(table->file, place);
    pk_cursor content = pk_cursor_part(&rest, WORD), peek = content;
    uint32_t word = pk_cursor_u32(&peek);
    if (peek.failed || word == CANNOT_UNWIND)
        return false;
    return run_words(word & IS_COMPACT ? content : bytes_at(table->file, address_from(place, word)),
                     rule);
}

struct exidx exidx_of(const pk_elf *file)
{
    GElf_Phdr header;
    for (int i = 0; file->header.e_machine == EM_ARM && gelf_getphdr(file->handle, i, &header); i++)
        if (header.p_type == PT_ARM_EXIDX)
            return (struct exidx){file, header.p_vaddr, (uint32_t)(header.p_filesz / ENTRY_SIZE)};
    return (struct exidx){0};
}
