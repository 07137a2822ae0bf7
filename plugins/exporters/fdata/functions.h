/*
 * The functions of a binary as BOLT finds and names them. It ignores, without a word, whatever is
 * filed under another name, and its rules are not a symbolizer's: of several aliases the first in
 * the table counts, and code that has no symbol is named after its call-frame entry.
 */
#ifndef PROFKIT_FDATA_FUNCTIONS_H
#define PROFKIT_FDATA_FUNCTIONS_H

#include "elf/file.h"

#include <profkit/report.h>

typedef struct function {
    uint64_t start;
    uint64_t size;    /* 0 if it reaches to the next */
    const char *name; /* ready for an fdata line; NULL if its samples are of no use to BOLT */
} function;

typedef struct function_table {
    PK_VECTOR(function) sorted;
    pk_arena names;
} function_table;

/*
 * `symbols` holds the symbol table: `code` itself or its debug file. `named` has the report's
 * pk_function rows for the binary, which bring its PLT stubs. If BOLT has `rewritten` the
 * binary, the names are those that the functions have in the original.
 */
function_table functions_read(const pk_elf *code, const pk_elf *symbols, pk_array named,
                              bool rewritten);

/* The function that holds a link-time address, or NULL. */
const function *functions_find(const function_table *table, uint64_t address);

void functions_clear(function_table *table);

#endif
