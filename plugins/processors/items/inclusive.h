/* The inclusive weight of each place in a list of stacks. */
#ifndef PROFKIT_ITEMS_INCLUSIVE_H
#define PROFKIT_ITEMS_INCLUSIVE_H

#include "grouping.h"

enum {
    WALKER_LIMIT = 8
};

struct totals {
    uint64_t samples;
    uint64_t weight;
};

/* Set the first two, and zero the rest. */
struct inclusive {
    const struct report *report;
    const struct grouping *grouping;
    struct walker *walkers[WALKER_LIMIT];
};

/*
 * `weights` are indexes into the report's thread_weights. A long list is divided between threads,
 * so `add` may get a place more than once. It is called on the caller's thread.
 */
void inclusive_sum(struct inclusive *self, const uint32_t *weights, uint32_t count,
                   void (*add)(void *context, uint32_t place, struct totals totals), void *context);

void inclusive_clear(struct inclusive *self);

#endif
