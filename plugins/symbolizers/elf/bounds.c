#include "bounds.h"

#include "base/table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    FORMAT_MASK = 0x0f, /* the parts of a DW_EH_PE encoding */
    BASE_MASK = 0xf0,
    MOST_VISITS = 8
};

typedef struct frame_section {
    const unsigned char *identity; /* e_ident of its file */
    Elf_Data data;
    uint64_t address;
    bool is_eh_frame;
    PK_TABLE(struct {
        Dwarf_Off key; /* of a CIE */
        uint8_t encoding;
    }) encodings;
} frame_section;

static uint64_t read_encoded(const frame_section *section, pk_cursor *cursor, uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return section->identity[EI_CLASS] == ELFCLASS32 ? pk_cursor_u32(cursor)
                                                         : pk_cursor_u64(cursor);
    case DW_EH_PE_udata4:
        return pk_cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)pk_cursor_u32(cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return pk_cursor_u64(cursor);
    default: /* no linker writes addresses in the other forms */
        cursor->failed = true;
        return 0;
    }
}

/* How a CIE's entries give their addresses. Each letter of its augmentation has its own data. */
static uint8_t read_encoding(const frame_section *section, const Dwarf_CIE *cie)
{
    pk_cursor data = pk_cursor_over(cie->augmentation_data, cie->augmentation_data_size, 0);
    for (const char *letter = cie->augmentation; *letter; letter++) {
        uint8_t encoding = strchr("LPR", *letter) ? pk_cursor_u8(&data) : 0;
        if (*letter == 'P')
            read_encoded(section, &data, encoding);
        if (*letter == 'R')
            return data.failed ? DW_EH_PE_omit : encoding;
    }
    return DW_EH_PE_absptr;
}

static int read_entry(frame_section *section, Dwarf_Off offset, Dwarf_Off *next,
                      Dwarf_CFI_Entry *entry)
{
    return dwarf_next_cfi(section->identity, &section->data, section->is_eh_frame, offset, next,
                          entry);
}

static uint8_t encoding_of(frame_section *section, Dwarf_Off cie)
{
    bool added;
    uint8_t *encoding = &pk_table_put(&section->encodings, &cie, &added)->encoding;
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    if (added)
        *encoding = read_entry(section, cie, &next, &entry) == 0 && dwarf_cfi_cie_p(&entry)
                        ? read_encoding(section, &entry.cie)
                        : DW_EH_PE_omit;
    return *encoding;
}

/* Empty if it cannot be read. */
static pk_elf_extent extent_of(frame_section *section, const Dwarf_FDE *fde)
{
    uint8_t encoding = encoding_of(section, fde->CIE_pointer);
    pk_cursor fields = pk_cursor_over(fde->start, fde->end - fde->start, 0);
    uint64_t start = read_encoded(section, &fields, encoding);
    uint64_t size = read_encoded(section, &fields, encoding);
    if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
        start += section->address + (fde->start - (const uint8_t *)section->data.d_buf);
    else if (encoding & BASE_MASK)
        fields.failed = true;
    return (pk_elf_extent){start, fields.failed ? 0 : size};
}

static void read_section(pk_elf_extents *functions, const pk_elf *file, const char *name)
{
    GElf_Shdr header;
    if (!pk_elf_section(file, name, &header))
        return;
    PK_AUTO(pk_arena_clear) pk_arena expanded = {0};
    pk_cursor content;
    pk_error *error = pk_elf_section_content(file, name, &expanded, &content);
    frame_section section = {
        .identity = file->header.e_ident,
        .data = {.d_buf = (void *)content.next, .d_size = error ? 0 : pk_cursor_left(&content)},
        .address = header.sh_addr,
        .is_eh_frame = strcmp(name, ".eh_frame") == 0};
    pk_error_destroy(error); /* the addresses then stay apart, as without the section */

    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0; read_entry(&section, at, &at, &entry) == 0;)
        if (!dwarf_cfi_cie_p(&entry))
            pk_push(functions, extent_of(&section, &entry.fde));
    pk_table_clear(&section.encodings);
}

void bounds_read(pk_elf_extents *functions, const pk_elf *file)
{
    read_section(functions, file, ".eh_frame");
    read_section(functions, file, ".debug_frame");
}

void bounds_find(query_list *list, const pk_elf_extents *functions)
{
    /* A query is in one entry of each section. Damaged ones could each cost every query. */
    uint64_t visits_left = MOST_VISITS * (uint64_t)list->queries.count;
    PK_EACH (function, functions) {
        query_span span = queries_between(list, function->start, function->start + function->size);
        for (query *inside = span.first; inside != span.end && visits_left; inside++, visits_left--)
            if (!inside->bounds.size)
                inside->bounds = *function;
    }
}
