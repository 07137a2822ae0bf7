#include "perf_writer/container.h"

#include <errno.h>

/*
 * In a pipe, many versions of perf look for the ids after an attr of their own size, whatever size
 * the attr gives. So the id is repeated up to the largest of those.
 */
#define LARGEST_ASSUMED_ATTR 136

void container_init(container *file, const pk_output *output, bool compressed)
{
    *file = (container){.output = output, .about.compressed = compressed};
    memcpy(file->header.magic, PK_PERF_MAGIC, PK_PERF_MAGIC_SIZE);
    if (compressed && !(file->zstd = ZSTD_createCCtx()))
        pk_out_of_memory();
    if (compressed)
        ZSTD_CCtx_setParameter(file->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
}

void container_deinit(container *file)
{
    sections_clear(&file->about);
    pk_vector_clear(&file->records);
    pk_vector_clear(&file->outgoing);
    ZSTD_freeCCtx(file->zstd);
}

bool container_is_pipe(const container *file)
{
    return !(file->output->flags & PK_OUTPUT_SEEKABLE);
}

static uint64_t next_offset(const container *file)
{
    return file->size + file->outgoing.count;
}

static pk_error *fail_to_write(const container *file, bool has_records)
{
    const char *path = file->output->path;
    return pk_fail("cannot write %s: %s%s", strcmp(path, "-") == 0 ? "to standard output" : path,
                   errno == EPIPE ? "its reader has closed the pipe" : strerror(errno),
                   has_records && errno != EPIPE ? "; what was written before can still be reported"
                                                 : "");
}

/* Writes what is outgoing, and then the header that covers it. */
static pk_error *write_out(container *file)
{
    FILE *out = file->output->stream;
    size_t size = file->outgoing.count;
    file->size += size;
    file->outgoing.count = 0;
    bool written = fwrite(file->outgoing.rows, 1, size, out) == size && fflush(out) == 0;
    if (written && !container_is_pipe(file))
        written = pwrite(fileno(out), &file->header, sizeof file->header, 0) == sizeof file->header;
    return written ? NULL : fail_to_write(file, file->size > size);
}

/* ---- The file format ---- */

static void put_attrs(container *file)
{
    uint64_t ids = next_offset(file);
    PK_EACH (event, &file->about.streams)
        put_u64(&file->outgoing, event->id);
    file->header.attr_size = ATTR_SIZE + sizeof(pk_perf_section);
    file->header.attrs =
        (pk_perf_section){next_offset(file), file->about.streams.count * file->header.attr_size};
    PK_EACH (event, &file->about.streams) {
        pk_append(&file->outgoing, &event->attr, ATTR_SIZE);
        put_u64(&file->outgoing, ids + (event - file->about.streams.rows) * sizeof event->id);
        put_u64(&file->outgoing, sizeof event->id);
    }
    file->streams_written = file->about.streams.count;
}

static void put_file_header(container *file)
{
    file->header.size = sizeof file->header;
    put_zeros(&file->outgoing, sizeof file->header);
    put_attrs(file);
    file->header.data.offset = next_offset(file);
    memcpy(file->outgoing.rows, &file->header, sizeof file->header);
}

static void put_features(container *file)
{
    PK_AUTO_VECTOR pk_bytes contents = {0};
    PK_AUTO_VECTOR PK_VECTOR(pk_perf_section) table = {0};
    for (uint32_t feature = 0; feature < PK_PERF_FEATURE_BITS; feature++) {
        size_t start = contents.count;
        if (!sections_put(&file->about, feature, &contents))
            continue;
        file->header.features[feature / 64] |= UINT64_C(1) << feature % 64;
        pk_push(&table, (pk_perf_section){start, contents.count - start});
    }
    PK_EACH (section, &table)
        section->offset += next_offset(file) + table.count * sizeof *section;
    pk_append(&file->outgoing, table.rows, table.count * sizeof *table.rows);
    pk_append(&file->outgoing, contents.rows, contents.count);
}

/* ---- The pipe format ---- */

static void put_attr_records(container *file)
{
    pk_bytes *out = &file->outgoing;
    for (; file->streams_written < file->about.streams.count; file->streams_written++) {
        const stream *event = &file->about.streams.rows[file->streams_written];
        size_t start = begin_record(out, PK_PERF_RECORD_ATTR, 0);
        pk_append(out, &event->attr, ATTR_SIZE);
        for (size_t at = ATTR_SIZE; at <= LARGEST_ASSUMED_ATTR; at += sizeof event->id)
            put_u64(out, event->id);
        end_record(out, start);

        start = begin_record(out, PK_PERF_RECORD_EVENT_UPDATE, 0);
        put_u64(out, PK_PERF_UPDATE_NAME);
        put_u64(out, event->id);
        put_name(out, event->name);
        end_record(out, start);
    }
}

static void put_feature_record(container *file, uint32_t feature)
{
    pk_bytes *out = &file->outgoing;
    bool follows_record = feature == PK_PERF_FEATURE_TRACING_DATA;
    size_t start =
        begin_record(out, follows_record ? PK_PERF_RECORD_TRACING_DATA : PK_PERF_RECORD_FEATURE, 0);
    put_u64(out, feature);
    end_record(out, start);
    size_t content = out->count;
    bool present = sections_put(&file->about, feature, out);
    put_padding(out, start);
    uint32_t size = out->count - content;
    if (present && follows_record)
        memcpy(out->rows + start + sizeof(struct perf_event_header), &size, sizeof size);
    else if (present && out->count - start <= PK_PERF_RECORD_LIMIT)
        end_record(out, start);
    else
        out->count = start;
}

static void put_pipe_header(container *file)
{
    pk_append(&file->outgoing, PK_PERF_MAGIC, PK_PERF_MAGIC_SIZE);
    put_u64(&file->outgoing, PK_PERF_PIPE_HEADER_SIZE);
    put_attr_records(file);
    /* Build ids are in the mappings, and names in the updates. */
    for (uint32_t feature = 0; feature < PK_PERF_FEATURE_BITS; feature++)
        if (feature != PK_PERF_FEATURE_BUILD_ID && feature != PK_PERF_FEATURE_EVENT_DESC)
            put_feature_record(file, feature);
}

/* ---- Records ---- */

static pk_error *put_compressed(container *file)
{
    pk_bytes *out = &file->outgoing;
    for (size_t at = 0; at < file->records.count; at += COMPRESSED_SLICE) {
        ZSTD_inBuffer slice = {file->records.rows + at,
                               PK_MIN(file->records.count - at, COMPRESSED_SLICE), 0};
        size_t start = begin_record(out, PK_PERF_RECORD_COMPRESSED, 0);
        pk_reserve(out, start + PK_PERF_RECORD_LIMIT);
        ZSTD_outBuffer room = {out->rows, start + PK_PERF_RECORD_LIMIT, out->count};
        size_t left = ZSTD_compressStream2(file->zstd, &room, &slice, ZSTD_e_flush);
        if (left != 0)
            return pk_fail("cannot compress %s: %s", file->output->path, ZSTD_getErrorName(left));
        out->count = room.pos;
        end_record(out, start);
    }
    return NULL;
}

pk_error *container_flush(container *file)
{
    if (file->records.count == 0)
        return NULL;
    if (file->size == 0 && container_is_pipe(file))
        put_pipe_header(file);
    else if (file->size == 0)
        put_file_header(file);
    else if (container_is_pipe(file))
        put_attr_records(file);

    pk_error *error = NULL;
    if (file->zstd)
        error = put_compressed(file);
    else
        pk_append(&file->outgoing, file->records.rows, file->records.count);
    file->records.count = 0;
    /* Records are in order already, so readers need hold none back. */
    end_record(&file->outgoing, begin_record(&file->outgoing, PK_PERF_RECORD_FINISHED_ROUND, 0));
    file->header.data.size = next_offset(file) - file->header.data.offset;
    return error ? error : write_out(file);
}

pk_error *container_finish(container *file)
{
    pk_error *error = container_flush(file);
    if (error || container_is_pipe(file))
        return error;
    put_features(file);
    /* The attrs before the data lack those of events that were defined later. */
    if (file->streams_written < file->about.streams.count)
        put_attrs(file);
    return write_out(file);
}
