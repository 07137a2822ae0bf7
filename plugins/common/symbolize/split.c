#include "symbolize/split.h"

#include <dwarf.h>

enum {
    INDEX_OF_DWARF_5 = 5,
    RANGE_HEADER_SIZE = 8 /* after the length */
};

static const struct {
    const char *name;
    uint32_t column; /* its id in the index of a package; 0 if all units share it */
} PARTS[SPLIT_PARTS] = {
    [SPLIT_INFO] = {".debug_info.dwo", 1},
    [SPLIT_ABBREV] = {".debug_abbrev.dwo", 3},
    [SPLIT_STR_OFFSETS] = {".debug_str_offsets.dwo", 6},
    [SPLIT_RNGLISTS] = {".debug_rnglists.dwo", 8},
    [SPLIT_STR] = {".debug_str.dwo", 0},
};

static uint64_t number_at(pk_cursor rows, uint64_t index, size_t size)
{
    pk_cursor_rows(&rows, index, size);
    return pk_cursor_number(&rows, size);
}

/* An offset into another section, as it is written. libdw would check it against that section. */
static uint64_t raw_offset(Dwarf_Die *entry, unsigned name, uint8_t size)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    if (!dwarf_attr(entry, name, &attribute))
        return 0;
    if (attribute.form == DW_FORM_sec_offset)
        memcpy(&value, attribute.valp, size);
    else
        dwarf_formudata(&attribute, &value);
    return value;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

const char *split_file_name(Dwarf_Die *skeleton)
{
    const char *name = text_of(skeleton, DW_AT_dwo_name);
    name = name ? name : text_of(skeleton, DW_AT_GNU_dwo_name);
    return name ? name : "";
}

static uint64_t id_of(Dwarf_CU *unit)
{
    uint64_t id = 0;
    dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return id;
}

/* Takes the error, and returns whether there was none. */
static bool explain_attempt(const split_source *source, const char *path, pk_error *error)
{
    if (error)
        pk_explain(source->search->host, source->search->module, "split DWARF %s: %s", path,
                   error->message);
    bool fine = !error;
    pk_error_destroy(error);
    return fine;
}

static pk_error *read_parts(const pk_elf *file, pk_arena *arena, pk_cursor *parts)
{
    pk_error *error = NULL;
    for (int i = 0; i < SPLIT_PARTS && !error; i++)
        error = pk_elf_section_content(file, PARTS[i].name, arena, &parts[i]);
    return error;
}

static pk_error *open_parts(const split_source *source, Dwarf_Die *skeleton, const pk_cursor *parts,
                            split_unit *unit)
{
    pk_dwarf_section sections[SPLIT_PARTS + 1];
    for (int i = 0; i < SPLIT_PARTS; i++)
        sections[i] = (pk_dwarf_section){PARTS[i].name, parts[i]};
    unsigned first_address = unit->version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base;
    sections[SPLIT_PARTS] = (pk_dwarf_section){
        ".debug_addr.dwo",
        pk_cursor_from(source->addresses, raw_offset(skeleton, first_address, unit->offset_size))};
    unit->ranges =
        unit->version >= 5
            ? parts[SPLIT_RNGLISTS]
            : pk_cursor_from(source->old_ranges,
                             raw_offset(skeleton, DW_AT_GNU_ranges_base, unit->offset_size));

    pk_error *error =
        pk_dwarf_open_sections(source->owner, sections, PK_COUNT_OF(sections), &unit->dwarf);
    if (error)
        return error;
    for (Dwarf_CU *next = NULL;
         dwarf_get_units(unit->dwarf.handle, next, &next, NULL, NULL, &unit->root, NULL) == 0;)
        if (id_of(next) == id_of(skeleton->cu))
            return NULL;
    return pk_fail("it is from another build");
}

/* ---- Packages ---- */

/* The unit's row in the index, from 1; or 0. `index` steps over the hash table. */
static uint32_t find_row(pk_cursor *index, uint32_t slots, uint64_t id)
{
    pk_cursor ids = pk_cursor_part(index, (uint64_t)slots * sizeof(uint64_t));
    pk_cursor rows = pk_cursor_part(index, (uint64_t)slots * sizeof(uint32_t));
    uint64_t slot = id;
    for (uint32_t tries = 0; tries < slots && !index->failed; tries++, slot += id >> 32 | 1) {
        uint32_t row = number_at(rows, slot & (slots - 1), sizeof row);
        if (!row || number_at(ids, slot & (slots - 1), sizeof id) == id)
            return row;
    }
    return 0;
}

static pk_error *open_in_package(const split_source *source, Dwarf_Die *skeleton, split_unit *unit)
{
    pk_cursor index = source->index;
    uint32_t version = pk_cursor_u32(&index);
    uint64_t columns = pk_cursor_u32(&index);
    uint64_t units = pk_cursor_u32(&index);
    uint32_t slots = pk_cursor_u32(&index);
    uint64_t row = find_row(&index, slots, id_of(skeleton->cu));
    if (!row || !pk_cursor_holds(&index, columns, sizeof(uint32_t)))
        return pk_fail("it lacks this build of %s", split_file_name(skeleton));

    /* A row of column ids, then each unit's row of offsets, then each unit's row of sizes. */
    pk_cursor parts[SPLIT_PARTS];
    for (int i = 0; i < SPLIT_PARTS; i++) {
        parts[i] = PARTS[i].column ? pk_cursor_over(NULL, 0, 0) : source->parts[i];
        if (i == SPLIT_RNGLISTS && version != INDEX_OF_DWARF_5)
            continue;
        for (uint64_t column = 0; PARTS[i].column && column < columns; column++) {
            if (number_at(index, column, sizeof(uint32_t)) != PARTS[i].column)
                continue;
            pk_cursor rest = pk_cursor_from(
                source->parts[i], number_at(index, row * columns + column, sizeof(uint32_t)));
            uint64_t size = number_at(index, (units + row) * columns + column, sizeof(uint32_t));
            parts[i] = pk_cursor_part(&rest, size);
        }
    }
    return open_parts(source, skeleton, parts, unit);
}

static pk_error *start(split_source *source)
{
    source->started = true;
    pk_arena *arena = &source->arena;
    pk_error *error =
        pk_elf_section_content(source->owner, ".debug_addr", arena, &source->addresses);
    if (!error)
        error = pk_elf_section_content(source->owner, ".debug_ranges", arena, &source->old_ranges);
    if (error || !(source->package = pk_elf_find_package(source->search, source->owner)))
        return error;
    error = pk_elf_section_content(source->package, ".debug_cu_index", arena, &source->index);
    return error ? error : read_parts(source->package, arena, source->parts);
}

/* ---- Single files ---- */

/* Takes `path`. */
static bool try_file(const split_source *source, Dwarf_Die *skeleton, char *path, split_unit *unit)
{
    split_close(unit);
    pk_cursor parts[SPLIT_PARTS];
    pk_error *error = pk_elf_open_path(path, &unit->file);
    if (!error)
        error = read_parts(unit->file, &unit->dwarf.arena, parts);
    if (!error)
        error = open_parts(source, skeleton, parts, unit);
    bool found = explain_attempt(source, path, error);
    free(path);
    return found;
}

static bool open_file(const split_source *source, Dwarf_Die *skeleton, split_unit *unit)
{
    const char *name = split_file_name(skeleton);
    const char *comp_dir = text_of(skeleton, DW_AT_comp_dir);
    PK_AUTO_FREE char *path =
        name[0] == '/' || !comp_dir ? pk_strdup(name) : pk_format("%s/%s", comp_dir, name);
    const char *owner = source->owner->path;
    int folder_length = (int)(pk_base_name(owner) - owner);
    if (try_file(source, skeleton, pk_strdup(path), unit) ||
        try_file(source, skeleton, pk_format("%.*s%s", folder_length, owner, pk_base_name(name)),
                 unit))
        return true;
    PK_EACH_ROW (const char *, folder, source->search->host->symbol_dirs)
        if (try_file(source, skeleton, pk_format("%s/%s", *folder, name), unit) ||
            try_file(source, skeleton, pk_format("%s/%s", *folder, pk_base_name(name)), unit) ||
            try_file(source, skeleton, pk_format("%s/%s", *folder, path), unit))
            return true;
    return false;
}

bool split_open(split_source *source, Dwarf_Die *skeleton, split_unit *unit)
{
    if (!source->started)
        explain_attempt(source, source->owner->path, start(source));
    *unit = (split_unit){0};
    dwarf_cu_info(skeleton->cu, &unit->version, NULL, NULL, NULL, NULL, &unit->address_size,
                  &unit->offset_size);
    dwarf_lowpc(skeleton, &unit->base);
    if ((source->package &&
         explain_attempt(source, source->package->path, open_in_package(source, skeleton, unit))) ||
        open_file(source, skeleton, unit))
        return true;
    split_close(unit);
    return false;
}

void split_close(split_unit *unit)
{
    pk_dwarf_close(&unit->dwarf);
    pk_elf_close(PK_TAKE(unit->file));
}

void split_source_clear(split_source *source)
{
    pk_elf_close(source->package);
    pk_arena_clear(&source->arena);
}

/* ---- Ranges ---- */

/* Before DWARF 5, a list holds pairs of addresses. */
static ptrdiff_t next_pair(const split_unit *unit, ptrdiff_t offset, Dwarf_Addr *base,
                           Dwarf_Addr *start, Dwarf_Addr *end)
{
    const uint64_t new_base = unit->address_size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;
    for (;;) {
        pk_cursor pair = pk_cursor_from(unit->ranges, offset);
        uint64_t first = number_at(pair, 0, unit->address_size);
        uint64_t second = number_at(pair, 1, unit->address_size);
        offset += 2 * unit->address_size;
        if (first != new_base) {
            *start = *base + first;
            *end = *base + second;
            return first || second ? offset : 0;
        }
        *base = second;
    }
}

ptrdiff_t split_ranges(const split_unit *unit, Dwarf_Die *entry, ptrdiff_t offset, Dwarf_Addr *base,
                       Dwarf_Addr *start, Dwarf_Addr *end)
{
    if (!dwarf_hasattr(entry, DW_AT_ranges))
        return !offset && dwarf_lowpc(entry, start) == 0 && dwarf_highpc(entry, end) == 0;
    if (!offset) {
        *base = unit->base;
        offset = (ptrdiff_t)raw_offset(entry, DW_AT_ranges, unit->offset_size);
        Dwarf_Attribute attribute;
        if (dwarf_whatform(dwarf_attr(entry, DW_AT_ranges, &attribute)) == DW_FORM_rnglistx) {
            size_t length_size = unit->offset_size == sizeof(uint32_t) ? 4 : 12;
            size_t table = length_size + RANGE_HEADER_SIZE;
            offset =
                table + number_at(pk_cursor_from(unit->ranges, table), offset, unit->offset_size);
        }
    }
    return unit->version < 5 ? next_pair(unit, offset, base, start, end)
                             : dwarf_ranges(entry, offset, base, start, end);
}
