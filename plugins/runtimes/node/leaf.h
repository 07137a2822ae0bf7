/*
 * V8's lower tiers often run without a frame, and leave in ways that the unwinder cannot follow.
 * It then goes by the frame pointer, which skips a caller.
 */
#ifndef PROFKIT_RUNTIMES_NODE_LEAF_H
#define PROFKIT_RUNTIMES_NODE_LEAF_H

#include "code.h"

#include <profkit/runtime.h>

typedef struct skipped_caller {
    uint64_t return_address; /* 0 if none was skipped */
    uint32_t callee;         /* the index of the native frame that it has called */
} skipped_caller;

skipped_caller find_skipped_caller(const pk_process *process, const code_map *map,
                                   const pk_runtime_walk *walk, const pk_numbers *stack);

#endif
