/*
 * Makes a new set of stacks by passing each stack of another through processors. The new one has
 * only the frames and names that are left, so no exporter can show what a processor took out.
 */
#ifndef CORE_REPORT_REWRITE_H
#define CORE_REPORT_REWRITE_H

#include "report/stack_set.h"

#include <profkit/processor.h>

struct stack_processor {
    const char *name;
    void *self;
    pk_error *(*call)(void *self, const pk_stack *stack, uint32_t *drop);
};

/* Set the first group of fields, and zero the rest. */
struct rewrite {
    struct profile *profile;
    pk_array processors;  /* struct stack_processor */
    struct detail detail; /* what to keep; without lines, inlined functions go first */
    uint32_t left_out;    /* so do frames with these flags */

    struct stack_set set; /* the result */
    struct names names;
    struct tree tree;
    thread_table threads;
    edge_table branches;
    edge_table ranges;
    uint32_t *thread_of_origin;
    struct rewritten_stack *stack_of_origin;
    pk_indexes frame_of_origin; /* of a frame that is left as it was: its new index + 1 */
    pk_array_pool variants;     /* the entries that became a frame that differs from its origin */
    pk_indexes frame_of_variant;
    PK_VECTOR(struct entry) entries; /* of the stack at hand */
    pk_error *error;
};

/* The result borrows from `origin`. Deinit it after an error too. */
pk_error *rewrite_stacks(struct rewrite *rewrite, const struct stack_set *origin);
void rewrite_deinit(struct rewrite *rewrite);

#endif
