#include "lines.h"

enum {
    NO_LINE_3_10 = -128,
    /* Kinds of entry since 3.11. Lower ones keep the line. */
    SAME_LINE = 10,
    TWO_LINES_ON = 12,
    NO_COLUMNS = 13,
    LONG_FORM = 14,
    NO_LINE = 15,
    ENTRY_START = 0x80
};

/* Each pair says how far on the line changes, and by how much. */
static uint32_t line_in_3_9(pk_cursor table, uint32_t line, uint64_t offset)
{
    for (uint64_t start = 0;
         pk_cursor_left(&table) >= 2 && (start += pk_cursor_u8(&table)) <= offset;)
        line += (uint32_t)(int8_t)pk_cursor_u8(&table);
    return line;
}

/* Each pair has the length of a range, and the change of line at its start. */
static uint32_t line_in_3_10(pk_cursor table, uint32_t line, uint64_t offset)
{
    for (uint64_t end = 0; pk_cursor_left(&table) >= 2;) {
        end += pk_cursor_u8(&table);
        int8_t change = (int8_t)pk_cursor_u8(&table);
        line += change == NO_LINE_3_10 ? 0 : (uint32_t)change;
        if (end > offset)
            return change == NO_LINE_3_10 ? 0 : line;
    }
    return 0;
}

/* Six bits in each byte, and the sign in the lowest. */
static uint32_t read_change(pk_cursor *table)
{
    uint32_t number = 0, byte = 64;
    for (uint32_t shift = 0; byte & 64 && shift < 32; shift += 6)
        number |= ((byte = pk_cursor_u8(table)) & 63) << shift;
    return number & 1 ? -(number >> 1) : number >> 1;
}

/* An entry's first byte has its kind, and its length in words of two bytes. Columns are skipped. */
static uint32_t line_since_3_11(pk_cursor table, uint32_t line, uint64_t offset)
{
    for (uint64_t end = 0; pk_cursor_left(&table);) {
        uint8_t first = pk_cursor_u8(&table);
        if (!(first & ENTRY_START))
            continue;
        uint32_t kind = first >> 3 & 15;
        if (kind == NO_COLUMNS || kind == LONG_FORM)
            line += read_change(&table);
        else if (kind >= SAME_LINE && kind <= TWO_LINES_ON)
            line += kind - SAME_LINE;
        if ((end += 2 * ((first & 7) + UINT64_C(1))) > offset)
            return kind == NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t line_of(uint32_t minor, pk_cursor table, uint32_t first_line, uint64_t offset)
{
    return minor == 9    ? line_in_3_9(table, first_line, offset)
           : minor == 10 ? line_in_3_10(table, first_line, offset)
                         : line_since_3_11(table, first_line, offset);
}
