/*
 * A unit's line table. libdw would store and sort every row, which costs most of a lookup's time,
 * and would mix the rows of discarded functions, which start at address 0, with those of real ones.
 * Here the table's program is run once, and only the rows that hold a query are noted.
 */
#ifndef PROFKIT_SYMBOLIZE_LINES_H
#define PROFKIT_SYMBOLIZE_LINES_H

#include "symbolize/queries.h"

#include "elf/debug_info.h"

typedef struct source_file {
    const char *name; /* or NULL */
    uint64_t folder;
    const char *path; /* once it has been asked for */
} source_file;

typedef PK_VECTOR(source_file) source_files;

/* A zeroed one is empty. */
typedef struct line_table {
    const char *comp_dir; /* the folder that the compiler ran in */
    source_files folders;
    source_files files;
    pk_arena paths;
} line_table;

/* Sets the line in the queries that are marked `in_unit`. False if the table is damaged. */
bool lines_read(line_table *table, const pk_dwarf *dwarf, Dwarf_Die *unit, query_list *list);

/* The path of a file by its number, or NULL. It lives until the table is cleared. */
const char *lines_file(line_table *table, uint64_t number);

void lines_clear(line_table *table);

#endif
