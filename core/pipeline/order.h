/*
 * Puts timed records in order. They arrive as ascending runs, one for each stretch of a CPU's
 * ring, so they are merged, not sorted. Records with equal times keep their order.
 */
#ifndef CORE_PIPELINE_ORDER_H
#define CORE_PIPELINE_ORDER_H

#include "base/vector.h"

#include <profkit/record.h>

struct order {
    PK_VECTOR(struct order_run) heap; /* by the time of each run's first record */
    struct order_entry *newest;       /* the end of the run that is growing; or NULL */
    uint64_t runs_begun;
    struct order_block *filling;
    struct order_block *spent; /* all their records are taken, but may still be in use */
    struct order_block *spare;
    size_t bytes; /* of the blocks that have records to take */
    size_t spent_bytes;
};

/* Room for a record of `size` bytes, aligned to 8. It takes its place with this `time`. */
pk_record *order_add(struct order *order, uint64_t time, size_t size);

/* The oldest record, unless it is newer than `limit`. It is valid until its block is reused. */
pk_record *order_take(struct order *order, uint64_t limit);

/* Hands over the spent blocks. Give them back once no record that is taken so far is in use. */
struct order_block *order_take_spent(struct order *order);
void order_reuse(struct order *order, struct order_block *blocks);

void order_deinit(struct order *order);

#endif
