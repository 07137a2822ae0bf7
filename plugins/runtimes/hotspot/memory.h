/* Reading the target's memory. What cannot be read is zero or empty. */
#ifndef HOTSPOT_MEMORY_H
#define HOTSPOT_MEMORY_H

#include "base/cursor.h"
#include "base/vector.h"

#include <profkit/runtime.h>

#define WORD 8

/* A member of one of the VM's structures. */
struct field {
    uint64_t offset; /* for a static member, its address */
    uint32_t size;   /* 0 if this version has no such member */
};

/* The start of a structure, for taking several members from one read. */
struct copy {
    uint8_t bytes[512];
};

static inline bool read_bytes(const pk_process *process, uint64_t address, void *into,
                              uint64_t size)
{
    return process->read(process, address, into, size) == size;
}

static inline uint64_t read_field(const pk_process *process, uint64_t object, struct field field)
{
    uint64_t number = 0;
    return read_bytes(process, object + field.offset, &number, field.size) ? number : 0;
}

static inline uint64_t read_word(const pk_process *process, uint64_t address)
{
    return read_field(process, address, (struct field){.size = WORD});
}

/* False if not even its first `needed` bytes can be read. */
static inline bool read_copy(const pk_process *process, uint64_t address, uint64_t needed,
                             struct copy *copy)
{
    *copy = (struct copy){0};
    return process->read(process, address, copy->bytes, sizeof copy->bytes) >= needed;
}

static inline uint64_t field_of(const struct copy *copy, struct field field)
{
    pk_cursor all = pk_cursor_over(copy->bytes, sizeof copy->bytes, 0);
    pk_cursor member = pk_cursor_from(all, field.offset);
    return pk_cursor_number(&member, field.size);
}

/* A C string, cut to fit. */
static inline void read_text(const pk_process *process, uint64_t address, char *text, size_t size)
{
    text[process->read(process, address, text, size - 1)] = '\0';
}

/* Replaces `bytes` with those from `start` up to `end`, unless there are more than `limit`. */
static inline bool read_range(const pk_process *process, uint64_t start, uint64_t end,
                              uint64_t limit, pk_bytes *bytes)
{
    bytes->count = 0;
    if (end - start > limit)
        return false;
    if (!read_bytes(process, start, pk_reserve(bytes, end - start), end - start))
        return false;
    bytes->count = end - start;
    return true;
}

static inline pk_cursor cursor_at(const pk_bytes *bytes, uint64_t offset)
{
    return pk_cursor_from(pk_cursor_over(bytes->rows, bytes->count, 0), offset);
}

#endif
