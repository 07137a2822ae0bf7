#include "walker.h"

#include "base/text.h"

#include <inttypes.h>

/* Large enough to make system calls rare, small enough to stay in the CPU's cache. */
#define WINDOW_SIZE ((size_t)256 * 1024)
#define HEADER_SIZE sizeof(struct perf_event_header)
#define SECTOR_SIZE 512
#define SIMPLEPERF_RECORD_TYPES 256
#define BARE_TRACING_RECORD_SIZE 16

/* Stack copies, which shrink the most, stay below a ratio of 1,000. */
#define UNPACKED_RATIO_LIMIT 5000
#define UNPACKED_ALLOWANCE (UINT64_C(256) << 20)

walker walker_create(input source, uint64_t start, uint64_t end)
{
    return (walker){.source = source,
                    .end = end,
                    .zeros = input_find_trailing_zeros(&source),
                    .file = {.offset = start}};
}

void walker_destroy(walker *records)
{
    input_close(&records->source);
    pk_vector_clear(&records->file.bytes);
    pk_vector_clear(&records->unpacked.bytes);
    ZSTD_freeDCtx(PK_TAKE(records->zstd));
}

static uint64_t size_of_record(struct perf_event_header header, pk_cursor body)
{
    if (header.type - PK_SIMPLEPERF_RECORD_FIRST < SIMPLEPERF_RECORD_TYPES)
        return (uint64_t)header.misc << 16 | header.size;
    /* perf puts tracing data after its record, and early simpleperf inside it. */
    if (header.type == PK_PERF_RECORD_TRACING_DATA && header.size >= HEADER_SIZE &&
        header.size <= BARE_TRACING_RECORD_SIZE)
        return (uint64_t)header.size + pk_cursor_u32(&body);
    return header.size;
}

static bool take_record(window *from, pk_cursor *record, struct perf_event_header *header)
{
    size_t skipped = PK_MIN(from->skip, from->bytes.count - from->next);
    from->next += skipped;
    from->skip -= skipped;

    size_t left = from->bytes.count - from->next;
    from->wanted = HEADER_SIZE;
    if (left < HEADER_SIZE)
        return false;
    const uint8_t *start = from->bytes.rows + from->next;
    pk_cursor body = pk_cursor_over(start, left, 0);
    *header = pk_perf_read_header(&body);
    from->wanted = size_of_record(*header, body);
    if (from->wanted < HEADER_SIZE || from->wanted > left)
        return false;

    *record = pk_cursor_over(start, from->wanted, from->offset + from->next);
    from->next += from->wanted;
    if (header->type == PK_PERF_RECORD_AUXTRACE)
        from->skip = pk_cursor_u64(&body);
    return true;
}

static void begin_unpacking(walker *records, pk_cursor record)
{
    records->packed_offset = pk_cursor_offset(&record);
    bool has_length = pk_perf_read_header(&record).type == PK_PERF_RECORD_COMPRESSED2;
    uint64_t length = has_length ? pk_cursor_u64(&record) : UINT64_MAX;
    records->packed = (ZSTD_inBuffer){record.next, PK_MIN(length, pk_cursor_left(&record)), 0};
    records->packed_has_more = true;
    records->packed_bytes += records->packed.size;
}

/*
 * Whether the record that ends here has lost its end to the zeros that follow it. Many a record
 * ends in zeros of its own, but what a disk loses starts at a sector.
 */
static bool is_torn(const walker *records, uint64_t end)
{
    return end > records->zeros && end < records->source.size &&
           (end - 1) / SECTOR_SIZE * SECTOR_SIZE >= records->zeros;
}

bool walker_next(walker *records, pk_cursor *record)
{
    struct perf_event_header header;
    if (records->unpacking && take_record(&records->unpacked, record, &header))
        return true;
    if (records->packed_has_more || (records->unpacking && records->unpacked.wanted < HEADER_SIZE))
        return false;
    records->unpacking = false;
    if (!take_record(&records->file, record, &header))
        return false;
    if (is_torn(records, walker_position(records))) {
        records->file.next -= records->file.wanted;
        records->ended = true;
        return false;
    }
    if (header.type == PK_PERF_RECORD_COMPRESSED || header.type == PK_PERF_RECORD_COMPRESSED2)
        begin_unpacking(records, *record);
    return true;
}

/* Moves the start of a record to the front, and makes room for the rest of it. */
static pk_error *make_room(window *into)
{
    size_t left = into->bytes.count - into->next;
    into->offset += into->next;
    if (left)
        memmove(into->bytes.rows, into->bytes.rows + into->next, left);
    into->bytes.count = left;
    into->next = 0;
    if (left >= HEADER_SIZE && (into->wanted < HEADER_SIZE || into->wanted > RECORD_LIMIT))
        return pk_fail("offset 0x%" PRIx64 ": a record cannot be %" PRIu64 " bytes long, so the "
                       "file is damaged",
                       into->offset, into->wanted);
    pk_reserve(&into->bytes, PK_MAX(WINDOW_SIZE, into->wanted));
    return NULL;
}

static pk_error *unpack(walker *records)
{
    window *into = &records->unpacked;
    records->unpacking = true;
    pk_error *error = make_room(into);
    if (error)
        return walker_locate(records, error);
    if (!records->zstd && !(records->zstd = ZSTD_createDCtx()))
        pk_out_of_memory();

    ZSTD_outBuffer room = {into->bytes.rows, into->bytes.capacity, into->bytes.count};
    size_t result = ZSTD_decompressStream(records->zstd, &room, &records->packed);
    if (ZSTD_isError(result))
        return pk_fail("offset 0x%" PRIx64 ": a compressed record is damaged: %s",
                       records->packed_offset, ZSTD_getErrorName(result));
    into->bytes.count = room.pos;
    records->packed_has_more = records->packed.pos < records->packed.size || room.pos == room.size;
    if (into->offset > UNPACKED_ALLOWANCE + UNPACKED_RATIO_LIMIT * records->packed_bytes)
        return pk_fail("offset 0x%" PRIx64 ": it unpacks to over %d times its size, which no real "
                       "recording does",
                       records->packed_offset, UNPACKED_RATIO_LIMIT);
    return NULL;
}

/* Passes over a payload without reading it. The window is empty while one is being skipped. */
static void jump(window *empty, uint64_t end)
{
    uint64_t distance = PK_MIN(empty->skip, end - PK_MIN(end, empty->offset));
    empty->offset += distance;
    empty->skip -= distance;
}

pk_error *walker_refill(walker *records)
{
    if (records->packed_has_more || records->unpacking)
        return unpack(records);
    window *into = &records->file;
    pk_error *error = make_room(into);
    if (error)
        return error;
    if (into->skip && records->source.seekable)
        jump(into, PK_MIN(records->end, records->source.size));
    uint64_t position = into->offset + into->bytes.count;
    size_t room = PK_MIN(into->bytes.capacity - into->bytes.count, records->end - position);
    size_t got;
    error =
        input_read(&records->source, position, into->bytes.rows + into->bytes.count, room, &got);
    into->bytes.count += got;
    records->ended = got == 0;
    return error;
}

pk_error *walker_locate(const walker *records, pk_error *error)
{
    if (!records->unpacking)
        return error;
    return pk_error_wrap(error, "offset 0x%" PRIx64 ", once unpacked", records->packed_offset);
}

bool walker_is_in_zeros(const walker *records)
{
    const window *file = &records->file;
    if (records->source.seekable) {
        uint64_t position = walker_position(records);
        uint64_t length = records->ended ? file->wanted : 0; /* of a record that is torn */
        return position + PK_MAX(length, HEADER_SIZE) > records->zeros &&
               position + length < records->source.size;
    }
    /* Of a pipe, only what is in the window is known. */
    size_t next = file->next;
    while (next < file->bytes.count && file->bytes.rows[next] == 0)
        next++;
    return next > file->next && next == file->bytes.count;
}

bool walker_stopped_short(const walker *records)
{
    return records->file.next < records->file.bytes.count || records->file.skip ||
           records->unpacked.next < records->unpacked.bytes.count;
}
