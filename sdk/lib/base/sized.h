/* [2] Taking a growable struct from a plugin or host that may be older or newer than this code. */
#ifndef PROFKIT_BASE_SIZED_H
#define PROFKIT_BASE_SIZED_H

#include "base/memory.h"

#include <string.h>

/* Copies the fields that both sides know, and zeroes those that only ours has. */
static inline void pk_copy_sized(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
    if (their_size >= our_size) {
        memcpy(ours, theirs, our_size);
    } else {
        memset(ours, 0, our_size);
        memcpy(ours, theirs, their_size);
    }
}

#define PK_COPY_SIZED(ours, theirs) pk_copy_sized((ours), sizeof *(ours), (theirs), (theirs)->size)

#define PK_COPY_ROW(ours, array, index) \
    pk_copy_sized((ours), sizeof *(ours), pk_array_row((array), (index)), (array).stride)

#endif
