/*
 * Walks the records of an input through a window of fixed size, and through the zstd stream that
 * compressed records form. Records stay where they are until the next refill:
 *
 *     do {
 *         error = walker_refill(&records);
 *         while (walker_next(&records, &record))
 *             use(record);
 *     } while (!error && !records.ended);
 */
#ifndef PROFKIT_PERFDATA_WALKER_H
#define PROFKIT_PERFDATA_WALKER_H

#include "input.h"

#include <zstd.h>

/* Only simpleperf's records and tracing data can be larger than 64 KiB. */
#define RECORD_LIMIT ((size_t)64 << 20)

typedef struct window {
    pk_bytes bytes;
    size_t next;     /* the first byte that is not walked yet */
    uint64_t offset; /* of the first byte, in its stream */
    uint64_t wanted; /* the size of the record at `next`, if its header is there */
    uint64_t skip;   /* what is left of a payload that is of no use */
} window;

typedef struct walker {
    input source;
    uint64_t end;   /* of the records; UINT64_MAX if they run to the end of the input */
    uint64_t zeros; /* where the zeros at the end of the input begin */
    bool ended;
    bool unpacking; /* records are coming from `unpacked` */
    window file;
    window unpacked;
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer packed;
    bool packed_has_more;
    uint64_t packed_offset; /* of the compressed record that is being unpacked */
    uint64_t packed_bytes;  /* in all of them so far */
} walker;

/* Takes the input. */
walker walker_create(input source, uint64_t start, uint64_t end);
void walker_destroy(walker *records);

/* False once the window holds no more whole records. */
bool walker_next(walker *records, pk_cursor *record);

/* Reads on. It fails if walker_next had stopped at something that is no record. */
pk_error *walker_refill(walker *records);

/* Takes an error about the latest record, and says if its offset is one in the unpacked stream. */
pk_error *walker_locate(const walker *records, pk_error *error);

/* The offset of the first byte that is not walked yet. */
static inline uint64_t walker_position(const walker *records)
{
    return records->file.offset + records->file.next;
}

/*
 * Whether it has run into zeros that reach to the end of the input. A power cut leaves them where
 * a file's size got to the disk and its data did not.
 */
bool walker_is_in_zeros(const walker *records);

/* Once it has ended: whether that was in the middle of a record. */
bool walker_stopped_short(const walker *records);

#endif
