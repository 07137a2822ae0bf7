/*
 * Walks one sample's stack. A caller counts only if its address is one that a frame can return to:
 * in mapped code and, where the code can be read, just after a call.
 */
#ifndef UNWIND_WALK_H
#define UNWIND_WALK_H

#include "cache.h"
#include "stack.h"

/* Fills `stack`, and says why it goes no further. */
enum pk_truncation walk_stack(struct rule_cache *cache, const pk_unwind_request *request,
                              struct stack *stack);

#endif
