/* The live blocks of one process, by their numbers. A zeroed set is empty. */
#ifndef PLUGINS_PROCESSORS_HEAP_BLOCKS_H
#define PLUGINS_PROCESSORS_HEAP_BLOCKS_H

#include "base/table.h"

typedef struct block {
    uint64_t key;
    uint64_t order; /* of its allocation, from 1; 0 once it has been freed */
    uint64_t time;
    uint64_t weight;
    pk_array labels;
    int32_t pid;
    int32_t tid;
    uint32_t stack;
    uint32_t thread;
    uint32_t flags; /* PK_SAMPLE_JOINED, or 0 */
} block;

/* Freed blocks stay in the table until they are most of it. */
typedef struct block_set {
    PK_TABLE(block) table;
    uint32_t freed;
} block_set;

/* NULL unless it is live. */
block *blocks_find(block_set *set, uint64_t key);

/* There must be no live block with its key. */
void blocks_add(block_set *set, block added);
void blocks_remove(block_set *set, block *removed);

#endif
