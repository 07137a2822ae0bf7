/* A query is one address that a lookup asks about, with what has been found out about it. */
#ifndef PROFKIT_SYMBOLIZERS_ELF_QUERIES_H
#define PROFKIT_SYMBOLIZERS_ELF_QUERIES_H

#include "base/vector.h"
#include "elf/section.h"

#include <profkit/symbolizer.h>

typedef struct query {
    uint64_t address;
    uint32_t question;
    uint32_t function; /* index into query_list.functions, or PK_NONE */
    uint32_t scope;    /* the innermost one in the unit that is being read, or PK_NONE */
    bool in_unit;      /* that unit holds it */
    bool answered;
    const char *file; /* from that unit's line table */
    uint32_t line;
    pk_elf_extent bounds; /* of its unwind entry; sought only if some query has no function */
} query;

typedef struct query_list {
    const pk_lookup *lookup;
    PK_VECTOR(query) queries; /* by rising address */
    PK_VECTOR(pk_symbol) functions;
    /* A linker moves the DWARF of code that it discarded to address 0 or near it: below this. */
    uint64_t code_start;
} query_list;

typedef struct query_span {
    query *first;
    query *end;
} query_span;

void queries_sort(query_list *list);

/* The queries from `start` up to `end`; none if that is discarded code. */
query_span queries_between(const query_list *list, uint64_t start, uint64_t end);

/*
 * Answers with a chain that came from DWARF, or an empty one. The symbol table has the last word on
 * the outermost function, so that its name is the same with lines and without. Where neither has a
 * name, the answer gives the function's bounds alone.
 */
void queries_answer(query_list *list, query *subject, pk_symbol *chain, uint32_t count);

#endif
