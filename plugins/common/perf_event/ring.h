/*
 * The buffers that the kernel writes records into. Each belongs to a dummy event of its own, so it
 * outlives the threads whose events are routed to it.
 */
#ifndef PROFKIT_PERF_EVENT_RING_H
#define PROFKIT_PERF_EVENT_RING_H

#include "perf_event/attachment.h"

#include <stdatomic.h>

typedef struct pk_ring {
    struct perf_event_mmap_page *control; /* the data follows it */
    size_t size;                          /* of the data: a power of two, and whole pages */
    int fd;                               /* readable once `wake_at` bytes are waiting */
    int32_t cpu;
    atomic_bool was_full; /* it has had too little room for the largest record */
} pk_ring;

typedef PK_VECTOR(pk_ring) pk_rings;

typedef struct pk_ring_shape {
    size_t size;
    uint32_t wake_at;
    int32_t clock;
} pk_ring_shape;

/* Adds one for each CPU. Returns 0 or an errno value: ENOMEM if no more memory may be locked. */
int pk_rings_add(pk_rings *rings, pk_ring_shape shape, const pk_ids *cpus);

/* Sends the records of a handle to the ring of its CPU. */
pk_error *pk_rings_route_handle(const pk_rings *rings, const pk_handle *handle);

/* The same for every handle. */
pk_error *pk_rings_route(const pk_rings *rings, const pk_attachment *attachment);

/* The bytes that the kernel can still write. */
size_t pk_ring_room(const pk_ring *ring);

/*
 * Moves every waiting record to the end of `records`. If samples end in a stack copy of
 * `stack_size` bytes, each is cut down to the part that the kernel filled.
 */
void pk_ring_take(pk_ring *ring, uint32_t stack_size, pk_bytes *records);

/* Loops over the records that pk_ring_take has moved. */
#define PK_EACH_TAKEN(header, records)                                          \
    for (struct perf_event_header * (header) = (void *)(records)->rows;         \
         (header) && (uint8_t *)(header) != (records)->rows + (records)->count; \
         (header) = (void *)((uint8_t *)(header) + (header)->size))

void pk_rings_clear(pk_rings *rings);

#endif
