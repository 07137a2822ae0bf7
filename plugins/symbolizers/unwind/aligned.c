#include "aligned.h"

#include <dwarf.h>
#include <elf.h>

#define ROWS_MAX 32
#define PROLOGUE_SIZE_MAX 96

enum saved_sp {
    SAVED_BELOW_SP,
    SAVED_ABOVE_SP,
    NOT_SAVED,
    NO_FRAME /* the function's first row, or none at all */
};

/* Where the row of CFI at `address` finds the CFA. Moves `address` to the start of that row. */
static enum saved_sp read_row(struct image *image, uint64_t *address)
{
    PK_AUTO_FREE Dwarf_Frame *frame = image_frame(image, *address);
    Dwarf_Op *cfa;
    size_t count;
    if (!frame || dwarf_frame_cfa(frame, &cfa, &count) != 0 || !count ||
        (cfa->atom == DW_OP_bregx && cfa->number == image->machine->sp))
        return NO_FRAME;
    dwarf_frame_info(frame, address, NULL, NULL);
    if (count < 2 || cfa[0].atom != DW_OP_breg0 + image->machine->sp || cfa[1].atom != DW_OP_deref)
        return NOT_SAVED;
    return (int64_t)cfa->number < 0 ? SAVED_BELOW_SP : SAVED_ABOVE_SP;
}

/* Moves past the next instruction with that opcode, and gives its 32-bit constant; or 0. */
static uint32_t take_constant(pk_cursor *code, struct byte_pattern opcode)
{
    const uint8_t *found = memmem(code->next, pk_cursor_left(code), opcode.bytes, opcode.size);
    if (!found)
        return 0;
    pk_cursor_bytes(code, found - code->next + opcode.size);
    return pk_cursor_u32(code);
}

struct aligned_block find_aligned_block(struct image *image, uint64_t address)
{
    uint64_t row = address;
    if (image->machine->elf_machine != EM_X86_64 || read_row(image, &row) != SAVED_BELOW_SP)
        return (struct aligned_block){0};
    uint64_t first_row = 0;
    enum saved_sp saved = SAVED_BELOW_SP;
    for (int i = 0; i < ROWS_MAX && saved != NO_FRAME; i++) {
        row--;
        if ((saved = read_row(image, &row)) == SAVED_ABOVE_SP)
            first_row = row;
    }
    pk_cursor prologue = image_code_before(image, first_row, PROLOGUE_SIZE_MAX);
    if (!first_row || !pk_cursor_left(&prologue))
        return (struct aligned_block){0};
    const struct byte_pattern and_sp = PATTERN("\x48\x81\xe4");
    const struct byte_pattern add_sp = PATTERN("\x48\x81\xc4");
    uint32_t size = -take_constant(&prologue, and_sp);
    uint32_t first_sp = take_constant(&prologue, add_sp);
    if (!first_sp || first_sp >= size || (size & (size - 1)))
        return (struct aligned_block){0};
    return (struct aligned_block){size, first_sp, address - first_row};
}
