#include "symbolize/lines.h"

#include <dwarf.h>

enum {
    LAST_OPCODE = 255,
    MD5_SIZE = 16
};

typedef struct header {
    const pk_dwarf *dwarf;
    uint16_t version;
    uint8_t offset_size;
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t first_special;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
} header;

typedef struct row {
    uint64_t address;
    uint64_t file;
    uint32_t line;
    uint32_t discriminator;
} row;

/* ---- Folders and files ---- */

static const char *read_reference(const header *head, pk_cursor *cursor, const char *section)
{
    pk_cursor texts = pk_dwarf_content(head->dwarf, section);
    pk_cursor_bytes(&texts, pk_cursor_number(cursor, head->offset_size));
    return pk_cursor_text(&texts);
}

/* Yields a text as `name`, or a number as `folder`. */
static source_file read_field(const header *head, pk_cursor *cursor, uint64_t form)
{
    switch (form) {
    case DW_FORM_string:
        return (source_file){.name = pk_cursor_text(cursor)};
    case DW_FORM_line_strp:
        return (source_file){.name = read_reference(head, cursor, ".debug_line_str")};
    case DW_FORM_strp:
        return (source_file){.name = read_reference(head, cursor, ".debug_str")};
    case DW_FORM_udata:
        return (source_file){.folder = pk_cursor_uleb128(cursor)};
    case DW_FORM_data1:
        return (source_file){.folder = pk_cursor_u8(cursor)};
    case DW_FORM_data2:
        return (source_file){.folder = pk_cursor_u16(cursor)};
    case DW_FORM_data4:
        return (source_file){.folder = pk_cursor_u32(cursor)};
    case DW_FORM_data8:
        return (source_file){.folder = pk_cursor_u64(cursor)};
    case DW_FORM_data16:
        pk_cursor_bytes(cursor, MD5_SIZE);
        break;
    case DW_FORM_block:
        pk_cursor_bytes(cursor, pk_cursor_uleb128(cursor));
        break;
    default:
        cursor->failed = true;
    }
    return (source_file){0};
}

/* From DWARF 5, a list begins with the meaning and form of each field of its entries. */
static void read_list(const header *head, pk_cursor *cursor, source_files *list)
{
    uint8_t fields = pk_cursor_u8(cursor);
    const pk_cursor first_field = *cursor;
    for (int i = 0; i < 2 * fields; i++)
        pk_cursor_uleb128(cursor);
    for (uint64_t left = pk_cursor_uleb128(cursor); left && fields && !cursor->failed; left--) {
        source_file *entry = pk_push(list, (source_file){0});
        pk_cursor field = first_field;
        for (int i = 0; i < fields; i++) {
            uint64_t meaning = pk_cursor_uleb128(&field);
            source_file value = read_field(head, cursor, pk_cursor_uleb128(&field));
            if (meaning == DW_LNCT_path)
                entry->name = value.name;
            else if (meaning == DW_LNCT_directory_index)
                entry->folder = value.folder;
        }
    }
}

/* Before DWARF 5, both lists count from 1 and end with an empty name. */
static void read_old_lists(pk_cursor *cursor, line_table *table)
{
    pk_push(&table->folders, (source_file){.name = table->comp_dir});
    for (const char *name; *(name = pk_cursor_text(cursor));)
        pk_push(&table->folders, (source_file){.name = name});
    pk_push(&table->files, (source_file){0});
    for (const char *name; *(name = pk_cursor_text(cursor));) {
        pk_push(&table->files, (source_file){.name = name, .folder = pk_cursor_uleb128(cursor)});
        pk_cursor_uleb128(cursor); /* its time */
        pk_cursor_uleb128(cursor); /* its size */
    }
}

static const char *join(line_table *table, const char *folder, const char *name)
{
    if (!folder || !*folder || name[0] == '/')
        return name;
    PK_AUTO_FREE char *path = pk_format("%s/%s", folder, name);
    return pk_arena_text(&table->paths, path, strlen(path));
}

const char *lines_file(line_table *table, uint64_t number)
{
    source_file *file = number < table->files.count ? &table->files.rows[number] : NULL;
    if (!file || !file->name)
        return NULL;
    if (!file->path) {
        bool known = file->folder < table->folders.count;
        file->path = join(table, known ? table->folders.rows[file->folder].name : NULL, file->name);
        /* Distributions make both relative to the top of the sources. */
        if (table->comp_dir && table->comp_dir[0] == '/')
            file->path = join(table, table->comp_dir, file->path);
    }
    return file->path;
}

/* ---- The program ---- */

/* Leaves `cursor` over the program. */
static bool read_header(pk_cursor *cursor, header *head, line_table *table)
{
    uint64_t length = pk_cursor_u32(cursor);
    head->offset_size = length == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
    *cursor = pk_cursor_part(cursor, length == UINT32_MAX ? pk_cursor_u64(cursor) : length);
    head->version = pk_cursor_u16(cursor);
    if (head->version >= 5)
        pk_cursor_u16(cursor); /* the sizes of an address and a segment */

    pk_cursor rest = pk_cursor_part(cursor, pk_cursor_number(cursor, head->offset_size));
    head->instruction_size = pk_cursor_u8(&rest);
    if (head->version >= 4)
        pk_cursor_u8(&rest); /* operations in an instruction */
    pk_cursor_u8(&rest);     /* whether rows begin statements */
    head->line_base = (int8_t)pk_cursor_u8(&rest);
    head->line_range = pk_cursor_u8(&rest);
    head->first_special = pk_cursor_u8(&rest);
    head->operand_counts = pk_cursor_bytes(&rest, head->first_special - 1);
    if (head->version >= 5) {
        read_list(head, &rest, &table->folders);
        read_list(head, &rest, &table->files);
    } else {
        read_old_lists(&rest, table);
    }
    return !rest.failed && head->line_range && head->version >= 2 && head->version <= 5;
}

typedef struct machine {
    line_table *table;
    query_list *list;
    row current;
    row previous; /* it covers the addresses up to the next row's */
    bool in_sequence;
    query_span ahead; /* the queries that the sequence may still reach */
} machine;

static inline void add_row(machine *self)
{
    if (!self->in_sequence)
        self->ahead = queries_between(self->list, self->current.address, UINT64_MAX);
    self->in_sequence = true;
    query_span *ahead = &self->ahead;
    for (; ahead->first != ahead->end && ahead->first->address < self->current.address;
         ahead->first++) {
        if (ahead->first->in_unit && !ahead->first->file) {
            ahead->first->file = lines_file(self->table, self->previous.file);
            ahead->first->line = self->previous.line;
            ahead->first->discriminator = self->previous.discriminator;
        }
    }
    self->previous = self->current;
    self->current.discriminator = 0;
}

static void begin_sequence(machine *self)
{
    self->current = (row){.file = 1, .line = 1};
    self->in_sequence = false;
}

static void run_extended(machine *self, pk_cursor *program)
{
    pk_cursor operation = pk_cursor_part(program, pk_cursor_uleb128(program));
    uint8_t opcode = pk_cursor_u8(&operation);
    if (opcode == DW_LNE_set_address) {
        self->current.address = pk_cursor_number(&operation, pk_cursor_left(&operation));
    } else if (opcode == DW_LNE_set_discriminator) {
        self->current.discriminator = pk_cursor_uleb128(&operation);
    } else if (opcode == DW_LNE_end_sequence) {
        add_row(self);
        begin_sequence(self);
    }
}

static void run_standard(machine *self, const header *head, pk_cursor *program, uint8_t opcode)
{
    row *current = &self->current;
    switch (opcode) {
    case DW_LNS_copy:
        add_row(self);
        break;
    case DW_LNS_advance_pc:
        current->address += pk_cursor_uleb128(program) * head->instruction_size;
        break;
    case DW_LNS_advance_line:
        current->line += (uint32_t)pk_cursor_sleb128(program);
        break;
    case DW_LNS_set_file:
        current->file = pk_cursor_uleb128(program);
        break;
    case DW_LNS_const_add_pc:
        current->address +=
            (LAST_OPCODE - head->first_special) / head->line_range * head->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        current->address += pk_cursor_u16(program);
        break;
    default:
        for (int i = 0; i < head->operand_counts[opcode - 1]; i++)
            pk_cursor_uleb128(program);
    }
}

bool lines_read(line_table *table, const pk_dwarf *dwarf, Dwarf_Die *unit, query_list *list)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
        return true;
    table->comp_dir = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    pk_cursor program = pk_cursor_from(pk_dwarf_content(dwarf, ".debug_line"), offset);
    header head = {.dwarf = dwarf};
    if (!read_header(&program, &head, table))
        return false;

    machine self = {.table = table, .list = list};
    begin_sequence(&self);
    while (pk_cursor_left(&program) && !program.failed) {
        uint8_t opcode = pk_cursor_u8(&program);
        if (opcode >= head.first_special) {
            uint8_t step = opcode - head.first_special;
            self.current.address += step / head.line_range * head.instruction_size;
            self.current.line += head.line_base + step % head.line_range;
            add_row(&self);
        } else if (opcode) {
            run_standard(&self, &head, &program, opcode);
        } else {
            run_extended(&self, &program);
        }
    }
    return !program.failed;
}

void lines_clear(line_table *table)
{
    pk_vector_clear(&table->folders);
    pk_vector_clear(&table->files);
    pk_arena_clear(&table->paths);
}
