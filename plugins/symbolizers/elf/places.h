/* The addresses that a lookup asks about, and what has been found out about each. */
#ifndef PROFKIT_SYMBOLIZERS_ELF_PLACES_H
#define PROFKIT_SYMBOLIZERS_ELF_PLACES_H

#include "base/vector.h"

#include <profkit/symbolizer.h>

typedef struct place {
    uint64_t address;
    uint32_t question;
    uint32_t function; /* index into place_list.functions, or PK_NONE */
    uint32_t scope;    /* the innermost one in the unit that is being read, or PK_NONE */
    bool in_unit;      /* that unit holds it */
    bool answered;
    const char *file; /* from that unit's line table */
    uint32_t line;
} place;

typedef struct place_list {
    const pk_lookup *lookup;
    PK_VECTOR(place) places; /* by rising address */
    PK_VECTOR(pk_symbol) functions;
    /* A linker moves the DWARF of code that it discarded to address 0 or near it: below this. */
    uint64_t code_start;
} place_list;

typedef struct place_span {
    place *first;
    place *end;
} place_span;

void places_sort(place_list *list);

/* The places from `start` up to `end`; none if that is discarded code. */
place_span places_between(const place_list *list, uint64_t start, uint64_t end);

/*
 * Answers with a chain that came from DWARF, or an empty one. The symbol table has the last word on
 * the outermost function, so that its name is the same with lines and without.
 */
void places_answer(place_list *list, place *subject, pk_symbol *chain, uint32_t count);

#endif
