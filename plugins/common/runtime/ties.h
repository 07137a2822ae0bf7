/* Finds the place of each of a runtime's frames among the native frames of its sample. */
#ifndef PLUGINS_COMMON_RUNTIME_TIES_H
#define PLUGINS_COMMON_RUNTIME_TIES_H

#include "runtime/state.h"

/* The native user stack, leaf first. */
struct native_stack {
    const uint64_t *stack_pointers;
    const uint8_t *code_flags; /* enum pk_code_flags */
    uint32_t count;
    uint32_t kernel_frames; /* between it and the leaf */
    bool is_whole;
};

/* Appends a use for each of `frames`, whose ties it changes. */
void pk_tie_frames(const struct native_stack *stack, tied_frames *frames, frame_uses *uses);

#endif
