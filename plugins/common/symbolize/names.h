/* The names of functions that DWARF describes. */
#ifndef PROFKIT_SYMBOLIZE_NAMES_H
#define PROFKIT_SYMBOLIZE_NAMES_H

#include "base/table.h"
#include "base/text.h"

#include <elfutils/libdw.h>

typedef struct function_name {
    const char *name;
    const char *linkage_name; /* or NULL */
    uint32_t start_line;      /* where it is declared; 0 if unknown */
} function_name;

/* A zeroed one is empty. It must not outlive the DWARF that it has seen. */
typedef struct name_cache {
    PK_TABLE(struct {
        const void *key; /* the entry that declares it */
        function_name names;
    }) functions;
    PK_TABLE(struct {
        const void *key; /* an entry, whose children are a run of `children` */
        uint32_t first;
        uint32_t count;
    }) child_lists;
    PK_VECTOR(Dwarf_Die) children;
    pk_arena arena;
    pk_scratch scratch;
} name_cache;

/* For a subprogram or an inlined subroutine. The texts live as long as the cache. */
function_name names_of(name_cache *cache, Dwarf_Die *entry);

void names_clear(name_cache *cache);

#endif
