/* The addresses of the blocks that were sampled, and are not yet freed. */
#ifndef PLUGINS_COLLECTORS_TRACER_HEAP_PRELOAD_SAMPLED_H
#define PLUGINS_COLLECTORS_TRACER_HEAP_PRELOAD_SAMPLED_H

#include "ring.h"

/* Neighbouring blocks get neighbouring counts, which the CPU then has in its cache. */
static inline uint8_t *filter_count(const void *block)
{
    return &process.filter[((uintptr_t)block >> 4 ^ (uintptr_t)block >> 22) % FILTER_SIZE];
}

/* It needs no lock, and is false for nearly every other block. */
static inline bool may_be_sampled(const void *block)
{
    return __atomic_load_n(filter_count(block), __ATOMIC_RELAXED);
}

/* These need the lock. The first is false if memory has run out, and the second if it was absent.
 */
bool sampled_add(const void *block);
bool sampled_remove(const void *block);

#endif
