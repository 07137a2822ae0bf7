/* Questions about JIT code, for the targets `jitdump` and `perf-map`. */
#ifndef PROFKIT_TESTS_FUZZ_JITDUMP_QUESTIONS_H
#define PROFKIT_TESTS_FUZZ_JITDUMP_QUESTIONS_H

#include "naming.h"

/* An answer has a name, and its code holds the address. */
static void check_answer(const pk_lookup *lookup, uint32_t question, uint64_t address,
                         pk_array symbols)
{
    const pk_symbol *symbol = PK_ROW(pk_symbol, symbols, 0);
    if (address != PK_ROW(pk_question, lookup->questions, question)->offset ||
        address < symbol->start || address - symbol->start >= symbol->length ||
        !strlen(symbol->linkage_name ? symbol->linkage_name : symbol->name) ||
        (symbol->file && strcmp(symbol->file, "\xff") == 0))
        abort();
}

static const pk_question QUESTIONS[] = {{0, 0, 0},        {0x10000, 15, 0},
                                        {0x10000, 35, 0}, {0x10018, 15, 0},
                                        {0x10114, 25, 0}, {UINT64_MAX, UINT64_MAX, 0}};
static const pk_lookup LOOKUP = {.size = sizeof LOOKUP,
                                 .flags = PK_LOOKUP_LINES,
                                 .questions = PK_ARRAY(QUESTIONS),
                                 .answer = check_answer};

#endif
