/* Finding the functions, inlined or not, that hold each query in one unit. */
#ifndef PROFKIT_SYMBOLIZE_INLINES_H
#define PROFKIT_SYMBOLIZE_INLINES_H

#include "symbolize/queries.h"
#include "symbolize/split.h"

typedef struct scope {
    Dwarf_Die entry; /* a subprogram, or an inlined subroutine */
    uint32_t parent; /* what it was inlined into, or PK_NONE */
} scope;

typedef PK_VECTOR(scope) scope_list;

/*
 * Sets `scope` in the `count` queries that are marked `in_unit`, where a function holds them. It
 * walks the unit at most twice, however many they are. `split` is NULL for an ordinary unit.
 */
void inlines_find(query_list *list, uint32_t count, Dwarf_Die *root, const split_unit *split,
                  scope_list *scopes);

#endif
