/* Taking a growable struct from a plugin that may be older or newer than this host. */
#ifndef CORE_SUPPORT_SIZED_H
#define CORE_SUPPORT_SIZED_H

#include "base/memory.h"

#include <string.h>

/* Copies the fields that both sides know, and zeroes those that only the host does. */
static inline void copy_sized(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
    if (their_size >= our_size) {
        memcpy(ours, theirs, our_size);
    } else {
        memset(ours, 0, our_size);
        memcpy(ours, theirs, their_size);
    }
}

#define COPY_SIZED(ours, theirs) copy_sized((ours), sizeof *(ours), (theirs), (theirs)->size)

#define COPY_ROW(ours, array, index) \
    copy_sized((ours), sizeof *(ours), pk_array_row((array), (index)), (array).stride)

#endif
