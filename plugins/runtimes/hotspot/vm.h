/* One running VM, and all that has been read from it. */
#ifndef HOTSPOT_VM_H
#define HOTSPOT_VM_H

#include "base/table.h"
#include "layout.h"

struct vm {
    const pk_process *process;
    struct layout layout;
    uint64_t code_start, code_end; /* of the code cache */
    uint64_t now;                  /* the time of the sample in hand */
    uint64_t cached_bytes;         /* roughly what has been added to the caches */

    struct methods *methods;
    struct blobs *blobs;
    struct sites *sites;
};

/* Whether something that was read at `*time` must be read again. If so, `*time` becomes now. */
static inline bool is_due(const struct vm *vm, uint64_t *time, uint64_t interval)
{
    /* A wait is unwound when it ends, so time also goes back. */
    if (PK_MAX(vm->now, *time) - PK_MIN(vm->now, *time) < interval)
        return false;
    *time = vm->now;
    return true;
}

/* A number in UNSIGNED5, the encoding of line tables and scopes. After 17 it avoids zero bytes. */
static inline uint32_t take_unsigned5(const struct vm *vm, pk_cursor *cursor)
{
    const uint32_t least_continued = 192;
    uint32_t bias = vm->layout.version > 17;
    uint32_t sum = 0;
    for (unsigned i = 0; i < 5; i++) {
        uint32_t byte = pk_cursor_u8(cursor);
        sum += (byte - bias) << 6 * i;
        if (byte < least_continued)
            break;
    }
    return sum;
}

#endif
