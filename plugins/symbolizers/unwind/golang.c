/* The layout is that of pcHeader and _func in Go's runtime package. */
#include "golang.h"

#include "elf/section.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
    WORD = 8,
    INDEX_ROW_SIZE = 8, /* a function's start, and the offset of its record */
    NAME_OFFSET = 4,
    SP_TABLE_OFFSET = 16,
    FLAGS_OFFSET_1_18 = 37,
    FLAGS_OFFSET_1_20 = 41
};

enum function_flags {
    TOP_FRAME = 1 << 0,
    WRITES_SP = 1 << 1
};

static uint32_t u32_at(pk_cursor cursor, uint64_t offset)
{
    cursor = pk_cursor_from(cursor, offset);
    return pk_cursor_u32(&cursor);
}

static struct go_table read_header(pk_cursor section)
{
    struct go_table table = {0};
    pk_cursor header = section;
    uint32_t magic = pk_cursor_u32(&header);
    uint16_t padding = pk_cursor_u16(&header);
    table.instruction_unit = pk_cursor_u8(&header);
    uint8_t word_size = pk_cursor_u8(&header);
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || padding || word_size != WORD)
        return table;
    table.flags_offset = magic == MAGIC_1_18 ? FLAGS_OFFSET_1_18 : FLAGS_OFFSET_1_20;
    uint64_t count = pk_cursor_u64(&header);
    pk_cursor_u64(&header); /* the number of source files */
    table.text = pk_cursor_u64(&header);
    table.names = pk_cursor_from(section, pk_cursor_u64(&header));
    pk_cursor_rows(&header, 2, WORD); /* the tables of units and of files */
    table.values = pk_cursor_from(section, pk_cursor_u64(&header));
    table.functions = pk_cursor_from(section, pk_cursor_u64(&header));
    if (pk_cursor_holds(&table.functions, count, INDEX_ROW_SIZE))
        table.function_count = count;
    return table;
}

/* Where the loader would put a pointer in a position-independent file; or 0. */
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

struct go_table go_table_of(const pk_elf *file)
{
    enum {
        TEXT_OFFSET = 24
    };
    /* The C linker merges the table of a position-independent program into the last of these. */
    static const char *const sections[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    if (!pk_elf_section(file, ".go.buildinfo", NULL))
        return (struct go_table){0};
    for (size_t i = 0; i < PK_COUNT_OF(sections); i++) {
        GElf_Shdr header;
        if (!pk_elf_section(file, sections[i], &header))
            continue;
        pk_cursor section = pk_elf_section_bytes(file, sections[i]);
        for (size_t at = 0; at < pk_cursor_left(&section); at += WORD) {
            struct go_table table = read_header(pk_cursor_from(section, at));
            if (table.function_count && !table.text)
                table.text = relocated_pointer(file, header.sh_addr + at + TEXT_OFFSET);
            if (table.function_count && table.text)
                return table;
        }
    }
    return (struct go_table){0};
}

/* How far the stack pointer has moved, `distance` bytes into a function; or -1. */
static int64_t frame_size_at(const struct go_table *table, uint32_t offset, uint64_t distance)
{
    pk_cursor runs = pk_cursor_from(table->values, offset);
    int64_t size = -1;
    uint64_t end = 0;
    for (uint32_t zigzag; offset && (zigzag = pk_cursor_uleb128(&runs));) {
        size += zigzag & 1 ? -(int64_t)(zigzag >> 1) - 1 : zigzag >> 1;
        end += pk_cursor_uleb128(&runs) * table->instruction_unit;
        if (distance < end)
            return size;
    }
    return -1;
}

static struct rule frame_rule(const struct machine *machine, int32_t size)
{
    uint16_t flags = RULE_FROM_GO | (size ? RULE_FP_SAVED | RULE_FP_IF_LINKED : 0);
    if (!has_link_register(machine))
        return (struct rule){size + WORD, -WORD, -2 * WORD, flags, RULE_SIMPLE};
    return (struct rule){size, -size, -size - WORD, size ? flags : flags | RULE_RETURN_IN_LR,
                         RULE_SIMPLE};
}

static bool begins_stack(const char *name, unsigned flags)
{
    /* These two leave the goroutine for good: it may be moved, or run on another thread. */
    if (strcmp(name, "runtime.mcall") == 0 || strcmp(name, "runtime.morestack") == 0)
        return true;
    /* Go stops at its signal handler, though the kernel's frame lies beyond. */
    return (flags & TOP_FRAME) && strcmp(name, "runtime.sigtramp") != 0;
}

/* A signal handler makes the interrupted code call these. */
static bool is_injected(const char *name)
{
    return strcmp(name, "runtime.asyncPreempt") == 0 || pk_starts_with(name, "runtime.sigpanic");
}

static uint64_t function_address(const struct go_table *table, uint64_t index)
{
    return table->text + u32_at(table->functions, index * INDEX_ROW_SIZE);
}

bool go_rule(const struct go_table *table, const struct machine *machine, uint64_t address,
             struct rule *rule, uint64_t *function_start)
{
    /* One more row follows the last function, and gives its end. */
    uint64_t low = 0;
    uint64_t high = table->function_count;
    if (!high || address < function_address(table, low) || address >= function_address(table, high))
        return false;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        *(function_address(table, middle) <= address ? &low : &high) = middle;
    }
    *function_start = function_address(table, low);

    pk_cursor record =
        pk_cursor_from(table->functions, u32_at(table->functions, low * INDEX_ROW_SIZE + 4));
    pk_cursor name_cursor = pk_cursor_from(table->names, u32_at(record, NAME_OFFSET));
    pk_cursor flags_cursor = pk_cursor_from(record, table->flags_offset);
    const char *name = pk_cursor_text(&name_cursor);
    unsigned flags = pk_cursor_u8(&flags_cursor);
    int64_t size = frame_size_at(table, u32_at(record, SP_TABLE_OFFSET), address - *function_start);
    if (size < 0 || !fits_in_rule(size + WORD))
        return false;

    *rule = frame_rule(machine, (int32_t)size);
    if (begins_stack(name, flags))
        rule->kind = RULE_START;
    else if (is_injected(name))
        rule->flags |= RULE_CALLER_INTERRUPTED;
    /* A callback from C arranges the goroutine's stack to look like an ordinary call. */
    else if ((flags & WRITES_SP) && strcmp(name, "runtime.cgocallback") != 0)
        rule->flags |= RULE_SWITCHES_STACK;
    return true;
}
