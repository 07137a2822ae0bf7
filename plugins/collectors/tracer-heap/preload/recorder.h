/* Decides which allocations are sampled, and writes them to the ring with their stacks. */
#ifndef PLUGINS_COLLECTORS_TRACER_HEAP_PRELOAD_RECORDER_H
#define PLUGINS_COLLECTORS_TRACER_HEAP_PRELOAD_RECORDER_H

#include "sampled.h"

#define HIDDEN __attribute__((visibility("hidden")))

/* The bytes that this thread may allocate before its next sample. */
extern HIDDEN _Thread_local size_t bytes_until_sample;

/* Set it when code may have been mapped. The next stack is then preceded by the mappings. */
extern HIDDEN atomic_bool has_new_code;

/* Whether an allocation needs no more than this. */
static inline bool is_passed_over(size_t size)
{
    if (__builtin_expect(size >= bytes_until_sample, false))
        return false;
    bytes_until_sample -= size;
    return true;
}

/* The registers with which a hook was called. */
typedef struct caller {
    uint64_t return_address;
    uint64_t sp;
    uint64_t fp;
} caller;

#define CALLER                                                                          \
    ((caller){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(), \
              *(const uint64_t *)__builtin_frame_address(0)})

void recorder_start(bool has_own_allocator);

/*
 * Takes the lock and keeps errno, until recorder_leave(). False if nothing is recorded, as for what
 * an allocator or a signal handler allocates meanwhile.
 */
bool recorder_enter(void);
void recorder_leave(void);

/* These go between the two. */
void record_allocation(const caller *from, const void *block, size_t size);
void record_free(const void *block);
void record_mapping(const caller *from, uint32_t kind, pk_span now, pk_span before);

#endif
