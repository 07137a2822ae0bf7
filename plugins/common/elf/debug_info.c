#include "elf/debug_info.h"

static const char *const FRAME_SECTIONS[] = {".debug_frame"};
static const char *const UNIT_SECTIONS[] = {
    ".debug_info", ".debug_abbrev", ".debug_line",     ".debug_line_str",   ".debug_str",
    ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_str_offsets"};

/* Returns its index, or 0 if libelf fails. */
static size_t add_section(Elf *container, uint32_t type, uint32_t name, pk_cursor content)
{
    Elf_Scn *section = elf_newscn(container);
    Elf_Data *data = elf_newdata(section);
    GElf_Shdr header = {.sh_name = name, .sh_type = type, .sh_size = pk_cursor_left(&content)};
    if (!data || !gelf_update_shdr(section, &header))
        return 0;
    data->d_buf = (void *)content.next;
    data->d_size = header.sh_size;
    return elf_ndxscn(section);
}

/* An ELF object that only exists in memory, and borrows the content of its sections. */
static bool fill_container(pk_dwarf *dwarf, const pk_elf *elf, const pk_dwarf_section *sections,
                           size_t count)
{
    if (!gelf_newehdr(dwarf->container, gelf_getclass(elf->handle)))
        return false;
    PK_AUTO_VECTOR pk_bytes names = {0};
    pk_push(&names, 0);
    for (const pk_dwarf_section *section = sections; section != sections + count; section++) {
        if (!add_section(dwarf->container, SHT_PROGBITS, names.count, section->content))
            return false;
        pk_append(&names, section->name, strlen(section->name) + 1);
    }
    const void *kept = pk_arena_copy(&dwarf->arena, names.rows, names.count);
    GElf_Ehdr header = elf->header;
    header.e_phnum = 0;
    header.e_shstrndx =
        add_section(dwarf->container, SHT_STRTAB, 0, pk_cursor_over(kept, names.count, 0));
    header.e_shnum = header.e_shstrndx + 1;
    return header.e_shstrndx && gelf_update_ehdr(dwarf->container, &header);
}

pk_error *pk_dwarf_open_sections(const pk_elf *elf, const pk_dwarf_section *sections, size_t count,
                                 pk_dwarf *dwarf)
{
    pk_append(&dwarf->sections, sections, count);
    dwarf->container = elf_clone(elf->handle, ELF_C_EMPTY);
    if (!fill_container(dwarf, elf, sections, count))
        return pk_fail("libelf: %s", elf_errmsg(-1));
    dwarf->handle = dwarf_begin_elf(dwarf->container, DWARF_C_READ, NULL);
    return dwarf->handle ? NULL : pk_fail("libdw: %s", dwarf_errmsg(-1));
}

/* Without the first of the sections, the others are of no use. */
static pk_error *open_named(const pk_elf *elf, const char *const *names, size_t count,
                            pk_dwarf *dwarf)
{
    *dwarf = (pk_dwarf){0};
    if (!pk_elf_section(elf, names[0], NULL))
        return NULL;
    PK_AUTO_FREE pk_dwarf_section *sections = pk_allocate(count, sizeof *sections);
    pk_error *error = NULL;
    for (size_t i = 0; i < count && !error; i++) {
        sections[i].name = names[i];
        error = pk_elf_section_content(elf, names[i], &dwarf->arena, &sections[i].content);
    }
    if (!error)
        error = pk_dwarf_open_sections(elf, sections, count, dwarf);
    if (error)
        pk_dwarf_close(dwarf);
    return pk_error_wrap(error, "%s", elf->path);
}

pk_error *pk_dwarf_open_frames(const pk_elf *elf, pk_dwarf *dwarf)
{
    return open_named(elf, FRAME_SECTIONS, PK_COUNT_OF(FRAME_SECTIONS), dwarf);
}

pk_error *pk_dwarf_open_units(const pk_elf *elf, pk_dwarf *dwarf)
{
    return open_named(elf, UNIT_SECTIONS, PK_COUNT_OF(UNIT_SECTIONS), dwarf);
}

pk_cursor pk_dwarf_content(const pk_dwarf *dwarf, const char *name)
{
    PK_EACH (section, &dwarf->sections)
        if (strcmp(section->name, name) == 0)
            return section->content;
    return pk_cursor_over(NULL, 0, 0);
}

void pk_dwarf_close(pk_dwarf *dwarf)
{
    dwarf_end(dwarf->handle);
    elf_end(dwarf->container);
    pk_vector_clear(&dwarf->sections);
    pk_arena_clear(&dwarf->arena);
    *dwarf = (pk_dwarf){0};
}
