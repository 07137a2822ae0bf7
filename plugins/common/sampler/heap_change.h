/* What the tracer of the heap tells its processor. Recordings hold it, so it never changes. */
#ifndef PLUGINS_COMMON_SAMPLER_HEAP_CHANGE_H
#define PLUGINS_COMMON_SAMPLER_HEAP_CHANGE_H

#include <stdint.h>

/* The type of a custom record, and the event whose samples are allocations. */
#define PK_HEAP_CHANGE "profkit.heap-change/1"
#define PK_ALLOCATIONS "alloc-bytes"

enum pk_heap_change_kind {
    PK_HEAP_ALLOCATED = 1, /* the next sample is this block, of `bytes` */
    PK_HEAP_FREED = 2,     /* `bytes` of it, or with 0 all */
    PK_HEAP_ENDED = 3      /* the process has ended or runs another program */
};

typedef struct pk_heap_change {
    uint64_t block; /* tells it from the other live blocks of its process; never 0 */
    uint64_t bytes;
    uint32_t kind;
    uint32_t reserved;
} pk_heap_change;

#endif
