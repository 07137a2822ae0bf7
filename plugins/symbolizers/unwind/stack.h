/* The call stack that a walk produces, innermost frame first. */
#ifndef UNWIND_STACK_H
#define UNWIND_STACK_H

#include <stdint.h>

struct stack {
    uint64_t *addresses;
    uint64_t *stack_pointers; /* each frame's stack pointer, or 0 if unknown */
    uint32_t count;
    uint32_t capacity;
};

#endif
