/*
 * Split DWARF: the binary keeps a skeleton of each unit with its lines, and the functions are in a
 * .dwo file or a .dwp package. libdw reads no packages before version 0.191, and would look for
 * .dwo files in one place only. So the unit's parts are cut out here and opened on their own.
 */
#ifndef PROFKIT_SYMBOLIZE_SPLIT_H
#define PROFKIT_SYMBOLIZE_SPLIT_H

#include "elf/debug_info.h"
#include "elf/search.h"

enum split_part {
    SPLIT_INFO,
    SPLIT_ABBREV,
    SPLIT_STR_OFFSETS,
    SPLIT_RNGLISTS,
    SPLIT_STR,
    SPLIT_PARTS
};

/* What the split units of one binary share. Set the first two fields, and zero the rest. */
typedef struct split_source {
    const pk_elf_search *search;
    const pk_elf *owner; /* the file with the skeletons */
    bool started;
    pk_cursor addresses;
    pk_cursor old_ranges; /* before DWARF 5, range lists stay with the skeletons */
    pk_elf *package;
    pk_cursor index;
    pk_cursor parts[SPLIT_PARTS];
    pk_arena arena;
} split_source;

typedef struct split_unit {
    Dwarf_Die root;
    pk_elf *file; /* NULL if it came from the package */
    pk_dwarf dwarf;
    Dwarf_Half version;
    uint8_t address_size;
    uint8_t offset_size;
    Dwarf_Addr base;  /* what range lists count from */
    pk_cursor ranges; /* from where its references to range lists count */
} split_unit;

/* False, with the paths explained, if it is nowhere. */
bool split_open(split_source *source, Dwarf_Die *skeleton, split_unit *unit);
void split_close(split_unit *unit);
void split_source_clear(split_source *source);

/* Stands in for dwarf_ranges(), which would need libdw's own link to the skeleton. */
ptrdiff_t split_ranges(const split_unit *unit, Dwarf_Die *entry, ptrdiff_t offset, Dwarf_Addr *base,
                       Dwarf_Addr *start, Dwarf_Addr *end);

/* The name of the .dwo file. Never NULL. */
const char *split_file_name(Dwarf_Die *skeleton);

#endif
