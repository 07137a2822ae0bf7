#include "go.h"

#include "elf/section.h"

static const uint32_t MAGIC_OF_1_18 = 0xfffffff0, MAGIC_OF_1_20 = 0xfffffff1;

/* The words of the header, after its first eight bytes. */
enum {
    FUNCTION_COUNT = 0,
    TEXT_START = 2,
    NAMES_OFFSET = 3,
    FUNCTIONS_OFFSET = 7,
    HEADER_WORDS = 8
};

bool go_add_functions(symbol_table *table, const pk_elf *binary)
{
    const pk_cursor whole = pk_elf_section_bytes(binary, ".gopclntab");
    pk_cursor header = whole;
    uint32_t magic = pk_cursor_u32(&header);
    pk_cursor_bytes(&header, 3); /* padding, and the size of an instruction */
    uint8_t word_size = pk_cursor_u8(&header);
    uint64_t words[HEADER_WORDS];
    for (int i = 0; i < HEADER_WORDS; i++)
        words[i] = pk_cursor_number(&header, word_size);
    if (header.failed || (magic != MAGIC_OF_1_18 && magic != MAGIC_OF_1_20) || !words[TEXT_START])
        return false;

    /* Rows of a start and a description's offset; one more start ends the last function. */
    const pk_cursor functions = pk_cursor_from(whole, words[FUNCTIONS_OFFSET]);
    pk_cursor rows = functions;
    uint64_t start = words[TEXT_START] + pk_cursor_u32(&rows);
    for (uint64_t i = 0; i < words[FUNCTION_COUNT] && !rows.failed; i++) {
        pk_cursor description = pk_cursor_from(functions, pk_cursor_u32(&rows));
        uint64_t end = words[TEXT_START] + pk_cursor_u32(&rows);
        pk_cursor_u32(&description); /* its start again */
        pk_cursor text = pk_cursor_from(whole, words[NAMES_OFFSET] + pk_cursor_u32(&description));
        const char *name = pk_cursor_text(&text);
        if (*name && !description.failed && !rows.failed)
            pk_push(&table->functions,
                    (function){.start = start, .end = end, .name = name, .sized = true});
        start = end;
    }
    return true;
}
