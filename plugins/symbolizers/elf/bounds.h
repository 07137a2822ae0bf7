/*
 * Where functions without a symbol begin and end. Nearly every function has one unwind entry (an
 * FDE), and stripping leaves those of .eh_frame in place.
 */
#ifndef PROFKIT_SYMBOLIZERS_ELF_BOUNDS_H
#define PROFKIT_SYMBOLIZERS_ELF_BOUNDS_H

#include "symbolize/queries.h"

#include "elf/file.h"

/* Adds the extents of a file's unwind entries. */
void bounds_read(pk_elf_extents *functions, const pk_elf *file);

/* Gives each query the first of them that covers it. */
void bounds_find(query_list *list, const pk_elf_extents *functions);

#endif
