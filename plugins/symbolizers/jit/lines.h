/* The line entries of one function in a jitdump. */
#ifndef PROFKIT_SYMBOLIZERS_JIT_LINES_H
#define PROFKIT_SYMBOLIZERS_JIT_LINES_H

#include "base/cursor.h"
#include "base/text.h"

#include <profkit/symbol.h>

typedef struct line_entries {
    pk_cursor bytes; /* from the first entry to the end of its record */
    uint64_t count;
    uint64_t base; /* the address that an entry has for the function's first byte */
} line_entries;

/*
 * Sets the file and line of `symbol`, which has its name, at `offset` in the function. The file
 * points into the entries or into `scratch`.
 */
void lines_find(line_entries entries, uint64_t offset, pk_symbol *symbol, pk_scratch *scratch);

#endif
