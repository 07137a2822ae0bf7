/* What the hooks of C++ need of those of C. */
#ifndef PLUGINS_COLLECTORS_TRACER_HEAP_PRELOAD_HOOKS_H
#define PLUGINS_COLLECTORS_TRACER_HEAP_PRELOAD_HOOKS_H

#include "recorder.h"

#define EXPORTED __attribute__((visibility("default")))

/* A hook jumps to such a function, which therefore sees the hook's caller as its own. */
#define SLOW_PATH static __attribute__((noinline))

/* An alignment of 0 is malloc's. */
void *allocate_for(const caller *from, size_t alignment, size_t size);
/* NULL if the allocation is to be sampled, or has failed. */
void *allocate_quickly(size_t size);
void release(void *block);

/* Whether an address is in the library that has the program's malloc, unless that is libc. */
bool is_in_allocator(const void *address);

#endif
