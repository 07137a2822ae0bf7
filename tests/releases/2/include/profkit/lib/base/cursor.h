/*
 * The one way to read foreign bytes: little-endian, at any alignment, never past the end.
 *
 * A read that does not fit yields zero or NULL, sets `failed` and stays where it was, and so does
 * every read after it. So read a whole structure, then check once. A loop whose count comes from
 * the input must check that count first, with pk_cursor_holds().
 */
#ifndef PROFKIT_BASE_CURSOR_H
#define PROFKIT_BASE_CURSOR_H

#include <profkit/error.h>
#include <stdbool.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "profkit needs a little-endian machine");

typedef struct pk_cursor {
    const uint8_t *next;
    const uint8_t *end;
    uint64_t end_offset; /* where `end` lies in the file, for messages */
    bool failed;
} pk_cursor;

/* Over `size` bytes that lie at `offset` in their file. */
static inline pk_cursor pk_cursor_over(const void *bytes, size_t size, uint64_t offset)
{
    const uint8_t *start = bytes ? (const uint8_t *)bytes : (const uint8_t *)"";
    return (pk_cursor){start, start + size, offset + size, false};
}

static inline size_t pk_cursor_left(const pk_cursor *cursor)
{
    return (size_t)(cursor->end - cursor->next);
}

static inline uint64_t pk_cursor_offset(const pk_cursor *cursor)
{
    return cursor->end_offset - pk_cursor_left(cursor);
}

/* Whether `count` things of at least `size` bytes each can follow. If not, the cursor fails. */
static inline bool pk_cursor_holds(pk_cursor *cursor, uint64_t count, size_t size)
{
    uint64_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > pk_cursor_left(cursor))
        cursor->failed = true;
    return !cursor->failed;
}

/* Steps over `count` rows of `size` bytes, and returns the first. It may be unaligned. */
static inline const void *pk_cursor_rows(pk_cursor *cursor, uint64_t count, size_t size)
{
    if (!pk_cursor_holds(cursor, count, size))
        return NULL;
    const uint8_t *rows = cursor->next;
    if (count && size) /* a zeroed cursor has no pointer to add to */
        cursor->next += count * size;
    return rows;
}

static inline const void *pk_cursor_bytes(pk_cursor *cursor, uint64_t size)
{
    return pk_cursor_rows(cursor, size, 1);
}

static inline void pk_cursor_copy(pk_cursor *cursor, void *destination, size_t size)
{
    const void *bytes = pk_cursor_bytes(cursor, size);
    if (bytes)
        memcpy(destination, bytes, size);
    else
        memset(destination, 0, size);
}

#define PK_CURSOR_READER_(name, type)                 \
    static inline type name(pk_cursor *cursor)        \
    {                                                 \
        type value;                                   \
        pk_cursor_copy(cursor, &value, sizeof value); \
        return value;                                 \
    }

PK_CURSOR_READER_(pk_cursor_u8, uint8_t)
PK_CURSOR_READER_(pk_cursor_u16, uint16_t)
PK_CURSOR_READER_(pk_cursor_u32, uint32_t)
PK_CURSOR_READER_(pk_cursor_u64, uint64_t)

/* An unsigned number of `size` bytes, at most 8. */
static inline uint64_t pk_cursor_number(pk_cursor *cursor, size_t size)
{
    uint64_t number = 0;
    cursor->failed |= size > sizeof number;
    pk_cursor_copy(cursor, &number, size > sizeof number ? 0 : size);
    return number;
}

static inline uint64_t pk_cursor_leb128_(pk_cursor *cursor, bool is_signed)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = pk_cursor_u8(cursor);
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && byte & 0x40 && shift + 7 < 64)
            number |= UINT64_MAX << (shift + 7);
        return cursor->failed ? 0 : number;
    }
    cursor->failed = true;
    return 0;
}

/* LEB128, which is also protobuf's varint: at most ten bytes. */
static inline uint64_t pk_cursor_uleb128(pk_cursor *cursor)
{
    return pk_cursor_leb128_(cursor, false);
}

static inline int64_t pk_cursor_sleb128(pk_cursor *cursor)
{
    return (int64_t)pk_cursor_leb128_(cursor, true);
}

/* A copy of the cursor that is `offset` bytes further on. */
static inline pk_cursor pk_cursor_from(pk_cursor cursor, uint64_t offset)
{
    pk_cursor_bytes(&cursor, offset);
    return cursor;
}

/* Steps over a text and its NUL. Yields "" if there is no NUL. */
static inline const char *pk_cursor_text(pk_cursor *cursor)
{
    size_t length = strnlen((const char *)cursor->next, pk_cursor_left(cursor));
    const char *text = (const char *)pk_cursor_bytes(cursor, length + 1);
    return text ? text : "";
}

/* Steps over `size` bytes, and returns a cursor over them: a failed one if they are not there. */
static inline pk_cursor pk_cursor_part(pk_cursor *cursor, uint64_t size)
{
    uint64_t offset = pk_cursor_offset(cursor);
    const void *bytes = pk_cursor_bytes(cursor, size);
    pk_cursor part = pk_cursor_over(bytes, bytes ? size : 0, offset);
    part.failed = !bytes;
    return part;
}

/* NULL if every read fitted; otherwise an error that names `what` was being read, and where. */
static inline pk_error *pk_cursor_check(const pk_cursor *cursor, const char *what)
{
    if (!cursor->failed)
        return NULL;
    return pk_fail("offset 0x%llx: %s does not fit in the space that it has",
                   (unsigned long long)pk_cursor_offset(cursor), what);
}

#endif
