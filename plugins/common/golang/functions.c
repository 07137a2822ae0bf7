/* The layout is that of pcHeader, _func and moduledata in Go's runtime package. */
#include "golang/functions.h"

#include "elf/section.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
    FIXED_HEADER_SIZE = 8, /* words follow: two counts, then the start of the text */
    INDEX_ROW_SIZE = 8,    /* a function's start, and the offset of its record */
    INDEX_RECORD_OFFSET = 4,
    NAME_OFFSET = 4,
    FRAME_SIZES_OFFSET = 16,
    START_LINE_OFFSET_1_20 = 36,
    FLAGS_OFFSET_1_18 = 37,
    FLAGS_OFFSET_1_20 = 41,
    MODULE_TEXT_WORD = 22
};

static uint32_t u32_at(pk_cursor cursor, uint64_t offset)
{
    cursor = pk_cursor_from(cursor, offset);
    return pk_cursor_u32(&cursor);
}

static pk_go_table read_header(pk_cursor start)
{
    pk_go_table table = {0};
    pk_cursor header = start;
    uint32_t magic = pk_cursor_u32(&header);
    uint16_t padding = pk_cursor_u16(&header);
    table.instruction_unit = pk_cursor_u8(&header);
    unsigned word = table.word_size = pk_cursor_u8(&header);
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || padding || (word != 4 && word != 8))
        return table;
    table.flags_offset = magic == MAGIC_1_18 ? FLAGS_OFFSET_1_18 : FLAGS_OFFSET_1_20;
    table.has_start_lines = magic == MAGIC_1_20;
    uint64_t count = pk_cursor_number(&header, word);
    pk_cursor_number(&header, word); /* the number of source files */
    table.text = pk_cursor_number(&header, word);
    table.names = pk_cursor_from(start, pk_cursor_number(&header, word));
    pk_cursor_rows(&header, 2, word); /* the tables of units and of files */
    table.values = pk_cursor_from(start, pk_cursor_number(&header, word));
    table.functions = pk_cursor_from(start, pk_cursor_number(&header, word));
    if (pk_cursor_holds(&table.functions, count, INDEX_ROW_SIZE))
        table.count = count;
    return table;
}

/* What the loader would write at an address of a position-independent file; or 0. */
static uint64_t relocated_pointer(const pk_elf *file, uint64_t address)
{
    static const char *const sections[] = {".rela.dyn", ".rela"};
    for (size_t i = 0; i < PK_COUNT_OF(sections); i++) {
        Elf_Data *data = elf_getdata(pk_elf_section(file, sections[i], NULL), NULL);
        GElf_Rela relocation;
        for (int row = 0; gelf_getrela(data, row, &relocation); row++)
            if (relocation.r_offset == address)
                return relocation.r_addend;
    }
    return 0;
}

/* From Go 1.26 on, the table leaves the start of the text to the description of the module. */
static uint64_t text_of_module(const pk_elf *file, unsigned word_size)
{
    GElf_Shdr header;
    if (!pk_elf_section(file, ".go.module", &header))
        return 0;
    uint64_t offset = (uint64_t)MODULE_TEXT_WORD * word_size;
    pk_cursor field = pk_cursor_from(pk_elf_section_bytes(file, ".go.module"), offset);
    uint64_t text = pk_cursor_number(&field, word_size);
    return text ? text : relocated_pointer(file, header.sh_addr + offset);
}

static pk_go_table find_in_section(const pk_elf *file, const char *name)
{
    GElf_Shdr header = {0};
    pk_elf_section(file, name, &header);
    pk_cursor section = pk_elf_section_bytes(file, name);
    for (size_t at = 0; at < pk_cursor_left(&section); at += sizeof(uint32_t)) {
        pk_go_table table = read_header(pk_cursor_from(section, at));
        if (table.count && !table.text)
            table.text = text_of_module(file, table.word_size);
        if (table.count && !table.text)
            table.text = relocated_pointer(file, header.sh_addr + at + FIXED_HEADER_SIZE +
                                                     2 * table.word_size);
        if (table.count && table.text)
            return table;
    }
    return (pk_go_table){0};
}

pk_go_table pk_go_table_of(const pk_elf *file)
{
    /* The C linker merges the table of a position-independent program into the last of these. */
    static const char *const sections[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    pk_go_table table = {0};
    if (pk_elf_section(file, ".go.buildinfo", NULL))
        for (size_t i = 0; i < PK_COUNT_OF(sections) && !table.count; i++)
            table = find_in_section(file, sections[i]);
    return table;
}

/* One more row follows the last function, and gives its end. */
static uint64_t start_of(const pk_go_table *table, uint64_t index)
{
    return table->text + u32_at(table->functions, index * INDEX_ROW_SIZE);
}

pk_go_function pk_go_function_at(const pk_go_table *table, uint64_t index)
{
    pk_cursor record = pk_cursor_from(
        table->functions, u32_at(table->functions, index * INDEX_ROW_SIZE + INDEX_RECORD_OFFSET));
    pk_cursor name = pk_cursor_from(table->names, u32_at(record, NAME_OFFSET));
    pk_cursor flags = pk_cursor_from(record, table->flags_offset);
    return (pk_go_function){start_of(table, index),
                            start_of(table, index + 1),
                            record.failed ? "" : pk_cursor_text(&name),
                            pk_cursor_u8(&flags),
                            u32_at(record, FRAME_SIZES_OFFSET),
                            table->has_start_lines ? u32_at(record, START_LINE_OFFSET_1_20) : 0};
}

bool pk_go_find_function(const pk_go_table *table, uint64_t address, pk_go_function *function)
{
    uint64_t low = 0;
    uint64_t high = table->count;
    if (!high || address < start_of(table, low) || address >= start_of(table, high))
        return false;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        if (start_of(table, middle) <= address)
            low = middle;
        else
            high = middle;
    }
    *function = pk_go_function_at(table, low);
    return true;
}

int64_t pk_go_frame_size(const pk_go_table *table, const pk_go_function *function, uint64_t address)
{
    /* Each run is a change of the size, in zigzag form, and the length of its code. */
    pk_cursor runs = pk_cursor_from(table->values, function->frame_sizes);
    int64_t size = -1;
    uint64_t end = function->start;
    for (uint32_t zigzag; function->frame_sizes && (zigzag = pk_cursor_uleb128(&runs));) {
        size += zigzag & 1 ? -(int64_t)(zigzag >> 1) - 1 : zigzag >> 1;
        end += pk_cursor_uleb128(&runs) * table->instruction_unit;
        if (address < end)
            return size;
    }
    return -1;
}
