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

static const pk_question QUESTIONS[] = {
    {.offset = 0, .time = 0},        {.offset = 0x10000, .time = 15},
    {.offset = 0x10000, .time = 35}, {.offset = 0x10018, .time = 15},
    {.offset = 0x10114, .time = 25}, {.offset = UINT64_MAX, .time = UINT64_MAX}};
static const pk_lookup LOOKUP = {.size = sizeof LOOKUP,
                                 .flags = PK_LOOKUP_LINES,
                                 .questions = PK_ARRAY(QUESTIONS),
                                 .answer = check_answer};

#endif
