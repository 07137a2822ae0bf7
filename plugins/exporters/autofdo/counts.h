/* How often each instruction ran and each function was called, from samples or from branches. */
#ifndef PROFKIT_AUTOFDO_COUNTS_H
#define PROFKIT_AUTOFDO_COUNTS_H

#include "program.h"

typedef struct instruction_count {
    uint64_t key; /* its address */
    uint64_t count;
    uint32_t size; /* in bytes; 0 outside the functions that ran */
} instruction_count;

typedef struct call_count {
    uint64_t from; /* 0 if unknown, or in another binary */
    uint64_t to;
    uint64_t count;
} call_count;

/* Both ends of each call are among the instructions. A zeroed one is empty. */
typedef struct counts {
    PK_TABLE(instruction_count) instructions;
    PK_VECTOR(call_count) calls;
    uint64_t taken; /* the samples or taken branches that they came from */
    bool from_edges;
} counts;

/* Each adds the report's main event. If the binary has no range of it, the first adds nothing. */
void counts_add_edges(counts *counted, const program *target);
void counts_add_samples(counts *counted, const program *target);

void counts_clear(counts *counted);

#endif
