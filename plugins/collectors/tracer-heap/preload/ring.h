/* The process's end of its ring. Hold the lock for every call after ring_lock(). */
#ifndef PLUGINS_COLLECTORS_TRACER_HEAP_PRELOAD_RING_H
#define PLUGINS_COLLECTORS_TRACER_HEAP_PRELOAD_RING_H

#include "../protocol.h"

#include <stddef.h>

enum {
    FILTER_SIZE = 1 << 18,
    LARGEST_PAGE = 64 << 10
};

/* The kernel zeroes it in a forked child, which so starts afresh whatever other threads did. */
typedef struct process_state {
    _Alignas(LARGEST_PAGE) uint8_t filter[FILTER_SIZE]; /* see sampled.h, as for the next three */
    uintptr_t *sampled;
    size_t sampled_count;
    size_t sampled_room;
    atomic_uint lock;
    atomic_uint turns; /* how often the lock has been given back */
    ring *ring;        /* NULL until the process has called */
    bell *bell;
    int32_t pid;
    bool has_regions; /* it has recorded an anonymous mapping */
} process_state;

extern __attribute__((visibility("hidden"))) process_state process;

/* False if this program is not to be recorded. Call it once, before any other. */
bool ring_configure(bool has_own_allocator);

/* False if its holder makes no progress, which ends the recording of this process. */
bool ring_lock(void);
void ring_unlock(void);

/* Calls profkit if need be. False, from then on, once that has failed or profkit has hung. */
bool ring_is_open(void);

/* Waits for room. The entry has its kind and time, and the rest is zero; NULL if the ring closed.
 */
entry *ring_begin(uint32_t kind, size_t room);
void ring_commit(const entry *written);

/* Waits until profkit has read everything. */
void ring_flush(void);

#endif
