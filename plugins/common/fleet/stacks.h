/* The stacks and frames that sums refer to. */
#ifndef PROFKIT_FLEET_STACKS_H
#define PROFKIT_FLEET_STACKS_H

#include "fleet/sums.h"

typedef struct pk_fleet_frame {
    uint64_t key;
    pk_frame_record record; /* it has at least one symbol, whose name may be empty */
} pk_fleet_frame;

typedef struct pk_fleet_stack {
    uint64_t key;
    const uint32_t *frames; /* indexes, leaf first; NULL if the server lacks the stack */
    uint32_t depth;
    uint32_t truncation;
} pk_fleet_stack;

/* A zeroed one is empty. */
typedef struct pk_fleet_stacks {
    PK_TABLE(pk_fleet_stack) stacks;
    PK_TABLE(pk_fleet_frame) frames;
    pk_pool texts;
    pk_arena arena;
} pk_fleet_stacks;

/* What the server has lost gets a stand-in, and a warning. */
pk_error *pk_fleet_read_stacks(pk_fleet *fleet, const pk_host *host, const pk_fleet_sums *sums,
                               pk_fleet_stacks *stacks);

void pk_fleet_stacks_clear(pk_fleet_stacks *stacks);

#endif
