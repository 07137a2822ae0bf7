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

/*
 * The rising addresses at which functions with unwind rules start, from .eh_frame_hdr, which
 * survives stripping. The caller clears the result.
 */
pk_numbers pk_elf_function_starts(const pk_elf *elf);

#endif
