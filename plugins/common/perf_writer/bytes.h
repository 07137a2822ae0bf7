/* Adds the little-endian fields of perf.data to a buffer. */
#ifndef PROFKIT_PERF_WRITER_BYTES_H
#define PROFKIT_PERF_WRITER_BYTES_H

#include "base/vector.h"
#include "perf_data/file.h"

static inline void put_u32(pk_bytes *out, uint32_t number)
{
    pk_append(out, &number, sizeof number);
}

static inline void put_u64(pk_bytes *out, uint64_t number)
{
    pk_append(out, &number, sizeof number);
}

static inline void put_zeros(pk_bytes *out, size_t count)
{
    memset(pk_extend(out, count), 0, count);
}

/* Makes the bytes from `start` on a multiple of 8. */
static inline void put_padding(pk_bytes *out, size_t start)
{
    put_zeros(out, (start - out->count) % sizeof(uint64_t));
}

/* A text, its NUL and padding. One that is longer than any path is cut. */
static inline void put_name(pk_bytes *out, const char *text)
{
    size_t start = out->count;
    pk_append(out, text, strnlen(text, PK_PERF_RECORD_LIMIT / 2));
    put_zeros(out, 1);
    put_padding(out, start);
}

/* Returns where the record starts, for end_record. */
static inline size_t begin_record(pk_bytes *out, uint32_t type, uint16_t misc)
{
    struct perf_event_header header = {type, misc, 0};
    pk_append(out, &header, sizeof header);
    return out->count - sizeof header;
}

static inline void end_record(pk_bytes *out, size_t start)
{
    uint16_t size = (uint16_t)(out->count - start);
    memcpy(out->rows + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}

#endif
