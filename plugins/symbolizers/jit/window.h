/* Reading a file piece by piece. It is not mapped, because its writer may still change its size. */
#ifndef PROFKIT_SYMBOLIZERS_JIT_WINDOW_H
#define PROFKIT_SYMBOLIZERS_JIT_WINDOW_H

#include "base/cursor.h"
#include "base/vector.h"

/* Set `fd`, which it borrows, and zero the rest. */
typedef struct window {
    pk_bytes bytes; /* first, so that PK_AUTO_VECTOR releases it */
    uint64_t offset;
    int fd;
} window;

/* Over `size` bytes at `offset`, or fewer at the end of the file. Valid until the next call. */
pk_cursor window_read(window *self, uint64_t offset, size_t size);

#endif
