/*
 * Where functions without a symbol begin and end. Nearly every function has one unwind entry (an
 * FDE), and stripping leaves those of .eh_frame in place.
 */
#ifndef PROFKIT_SYMBOLIZERS_ELF_BOUNDS_H
#define PROFKIT_SYMBOLIZERS_ELF_BOUNDS_H

#include "queries.h"

#include "elf/file.h"

/* Sets `bounds` in the queries that have none and that an unwind entry of `file` covers. */
void bounds_find(query_list *list, const pk_elf *file);

#endif
