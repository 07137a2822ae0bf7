/*
 * OpenSSL's SHA-2 for AVX2 moves its stack pointer down through a large aligned block. Its CFI then
 * reads the caller's stack pointer from the red zone, which perf_event does not copy. But the
 * prologue has left the same value at a fixed place in the block, where an earlier row of the CFI
 * finds it.
 */
#ifndef UNWIND_ALIGNED_H
#define UNWIND_ALIGNED_H

#include "image.h"

struct aligned_block {
    uint32_t size;         /* also its alignment; 0 if there is no such block */
    uint32_t first_sp;     /* the stack pointer after the prologue, from the block's start */
    uint32_t row_distance; /* back to an address whose CFI holds for that stack pointer */
};

struct aligned_block find_aligned_block(struct image *image, uint64_t address);

#endif
