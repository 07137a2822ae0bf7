/*
 * The named stacks that a report is made from, with their weights. The first set borrows the
 * profile's tables, and rewrite.h makes further ones from it.
 */
#ifndef CORE_REPORT_STACK_SET_H
#define CORE_REPORT_STACK_SET_H

#include "model/selection.h"
#include "report/names.h"

struct stack_set {
    const struct names *names;
    pk_array events;   /* pk_event */
    pk_array threads;  /* pk_thread */
    pk_array nodes;    /* pk_node */
    pk_array weights;  /* pk_weight */
    pk_array branches; /* struct edge_row, as are the ranges */
    pk_array ranges;
    uint32_t runs[PK_SIDE_AFTER + 1]; /* of each side */
    bool per_run;                     /* weights are means, because the sides differ in those */

    const struct stack_set *origin;   /* NULL in the first */
    const uint32_t *event_of_derived; /* by the profile's derived events */
    /* What became of the origin's threads and stacks; PK_NONE for a stack that was dropped. */
    const uint32_t *thread_of_origin;
    const struct rewritten_stack {
        uint32_t stack;
        bool is_done;
        bool is_changed;
    } * stack_of_origin;
};

/* The first set, with what it owns. It is valid until the profile changes. */
struct profile_stacks {
    struct stack_set set;
    event_list events;
    pk_indexes event_of_derived;
    PK_VECTOR(pk_weight) weights;
};

void profile_stacks_init(struct profile_stacks *stacks, const struct profile *profile,
                         const struct selection *selection, const struct names *names);
void profile_stacks_deinit(struct profile_stacks *stacks);

/* The index in every set of an event of the ordered stream. */
static inline uint32_t stack_set_event(const struct stack_set *set, uint32_t number)
{
    return number & DERIVED_EVENT ? set->event_of_derived[number - DERIVED_EVENT] : number;
}

/* Turns the profile's thread and stack into the set's. Returns false if the stack was dropped. */
bool stack_set_follow(const struct stack_set *set, uint32_t *thread, uint32_t *stack,
                      bool *is_changed);

#endif
