/*
 * Walks one sample's stack. A caller counts only if its address is one that a frame can return to:
 * in mapped code and, where the code can be read, just after a call.
 */
#ifndef UNWIND_WALK_H
#define UNWIND_WALK_H

#include "cache.h"

struct stack {
    uint64_t *addresses;
    uint64_t *levels; /* each frame's stack pointer, or 0 if unknown */
    uint32_t count;
    uint32_t capacity;
};

/* Fills `stack`, and says why it goes no further. */
enum pk_truncation walk_stack(struct rule_cache *cache, const pk_unwind_request *request,
                              struct stack *stack);

#endif
