/* The lengths of one function's calls, in bounded memory. A zeroed one is empty. */
#ifndef PLUGINS_PROCESSORS_LATENCY_DISTRIBUTION_H
#define PLUGINS_PROCESSORS_LATENCY_DISTRIBUTION_H

#include "base/table.h"

#include <profkit/processor.h>

enum {
    SLOWEST_KEPT = 5
};

typedef struct distribution {
    /* The lengths in a bucket have the same first nine binary digits, and the rest are 0 in its
     * key. */
    PK_TABLE(struct bucket {
        uint64_t key;
        uint64_t calls;
        uint64_t total;
    }) buckets;
    PK_TABLE(struct {
        const char *key;
        uint64_t calls;
    }) failures;
    pk_replayed_sample slowest[SLOWEST_KEPT];
    uint32_t slowest_count;
} distribution;

/* `failure` is an interned name, or NULL. */
void distribution_add(distribution *self, const pk_replayed_sample *sample, const char *failure);

/* Fills in the figures of a row, and clears the distribution. */
void distribution_finish(distribution *self, const pk_draft *draft, pk_latency *row);

#endif
