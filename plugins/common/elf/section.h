/* The sections of an ELF file, expanded if they are compressed. */
#ifndef PROFKIT_ELF_SECTION_H
#define PROFKIT_ELF_SECTION_H

#include "base/cursor.h"
#include "elf/file.h"

/*
 * The section of this name, or NULL if there is none that has content. ".debug_x" also finds
 * ".zdebug_x". `header` may be NULL.
 */
Elf_Scn *pk_elf_section(const pk_elf *elf, const char *name, GElf_Shdr *header);

/* Never NULL. */
const char *pk_elf_section_name(const pk_elf *elf, const GElf_Shdr *header);

/* Over a section's bytes as they are in the file. It is empty if there is no such section. */
pk_cursor pk_elf_section_bytes(const pk_elf *elf, const char *name);

/* Like pk_elf_section_bytes, but expands a compressed section into `arena`. */
pk_error *pk_elf_section_content(const pk_elf *elf, const char *name, pk_arena *arena,
                                 pk_cursor *content);

typedef struct pk_elf_extent {
    uint64_t start;
    uint64_t size; /* 0 if unknown */
} pk_elf_extent;

typedef PK_VECTOR(pk_elf_extent) pk_elf_extents;

/*
 * The functions that have unwind rules, by rising address, from .eh_frame_hdr, which survives
 * stripping. The caller clears the result.
 */
pk_elf_extents pk_elf_unwound_functions(const pk_elf *elf);

#endif
