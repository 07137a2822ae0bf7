/*
 * Opening DWARF with libdw. Left to itself, libdw expands every compressed section, needed or not,
 * and before version 0.189 it cannot expand zstd. So it is handed the chosen sections alone.
 */
#ifndef PROFKIT_ELF_DEBUG_INFO_H
#define PROFKIT_ELF_DEBUG_INFO_H

#include "elf/section.h"

#include <elfutils/libdw.h>

typedef struct pk_dwarf_section {
    const char *name;
    pk_cursor content;
} pk_dwarf_section;

/* A zeroed one is closed. Close it before the file that it came from. */
typedef struct pk_dwarf {
    Dwarf *handle; /* NULL if the file has none of what was asked for */
    Elf *container;
    PK_VECTOR(pk_dwarf_section) sections;
    pk_arena arena;
} pk_dwarf;

/* .debug_frame, for dwarf_getcfi(). */
pk_error *pk_dwarf_open_frames(const pk_elf *elf, pk_dwarf *dwarf);

/* Units, their ranges and their lines. */
pk_error *pk_dwarf_open_units(const pk_elf *elf, pk_dwarf *dwarf);

/* Any sections, for the machine of `elf`. Their names and content must outlive `dwarf`. */
pk_error *pk_dwarf_open_sections(const pk_elf *elf, const pk_dwarf_section *sections, size_t count,
                                 pk_dwarf *dwarf);

/* Over one of the sections that were opened; empty if it is not among them. */
pk_cursor pk_dwarf_content(const pk_dwarf *dwarf, const char *name);

void pk_dwarf_close(pk_dwarf *dwarf);

#endif
