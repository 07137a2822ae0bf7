/* Answering from DWARF, one unit at a time. Units that hold none of the queries are not read. */
#ifndef PROFKIT_SYMBOLIZE_UNITS_H
#define PROFKIT_SYMBOLIZE_UNITS_H

#include "symbolize/queries.h"

#include "elf/search.h"

/* Answers the queries that the DWARF in `owner` covers. */
pk_error *units_answer(const pk_elf_search *search, const pk_elf *owner, query_list *list);

#endif
