/*
 * Which methods an address in compiled code belongs to. A blob's `pcs` are PcDesc rows, by rising
 * address, for its calls and safepoints. Each leads into `scopes`: a chain from the innermost
 * inlined method outwards, whose methods are indexes into `metadata`.
 */
#ifndef HOTSPOT_SCOPE_H
#define HOTSPOT_SCOPE_H

#include "blob.h"

struct pc_desc {
    uint64_t pc;
    uint32_t scope; /* 0 if there is none */
};

/* The first row at `pc` or after it. A row describes the code that leads up to its address. */
struct pc_desc pc_desc_from(const struct vm *vm, const struct blob *blob, uint64_t pc);

/* The number of the frame for a scope, or PK_NONE. Scope 0 is the compiled method, at `bci`. */
uint32_t scope_frame(struct vm *vm, const struct blob *blob, uint32_t scope, uint64_t bci);

#endif
