/* A query is one address that is asked about, with what has been found out about it. */
#ifndef PROFKIT_SYMBOLIZE_QUERIES_H
#define PROFKIT_SYMBOLIZE_QUERIES_H

#include "base/vector.h"
#include "elf/section.h"

#include <profkit/symbol.h>

typedef struct query {
    uint64_t address;
    uint32_t question; /* the asker's own number for it */
    uint32_t function; /* the asker's number for the symbol that holds it, or PK_NONE */
    uint32_t scope;    /* the innermost one in the unit that is being read, or PK_NONE */
    bool in_unit;      /* that unit holds it */
    bool answered;
    const char *file; /* from that unit's line table */
    uint32_t line;
    uint32_t discriminator;
    pk_elf_extent bounds; /* of its unwind entry; sought only if some query has no function */
} query;

/* What DWARF says of a query: its functions, innermost first. It may have none. */
typedef struct inline_chain {
    pk_symbol *symbols;
    uint32_t count;
    /* These two come only if the list wants discriminators. */
    const uint32_t *discriminators; /* of each symbol's line, as the compiler wrote them */
    const char *producer;           /* that compiler, or NULL */
} inline_chain;

typedef struct query_list {
    /* The chain is on loan, and may be changed. */
    void (*answer)(void *asker, const query *subject, inline_chain chain);
    void *asker;
    bool wants_discriminators;
    PK_VECTOR(query) queries; /* by rising address */
    /* A linker moves the DWARF of code that it discarded to address 0 or near it: below this. */
    uint64_t code_start;
} query_list;

typedef struct query_span {
    query *first;
    query *end;
} query_span;

/* Call once, after the last query is added. `layout` is the binary, or else its debug file. */
void queries_prepare(query_list *list, const pk_elf *layout);

/* The queries from `start` up to `end`; none if that is discarded code. */
query_span queries_between(const query_list *list, uint64_t start, uint64_t end);

#endif
