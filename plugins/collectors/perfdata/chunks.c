#include "chunks.h"

#include "base/text.h"
#include "events.h"

#include <inttypes.h>
#include <profkit/report.h>
#include <profkit/sample.h>

static void begin(recording *file, const pk_begin_chunk *chunk)
{
    if (chunk->version > PK_CHUNK_VERSION) {
        pk_log(file->host, PK_LOG_WARNING,
               "%s was written by %s in a newer form, so it is read as plain perf.data, without "
               "the names that it carries; use that version of profkit",
               file->path, chunk->writer);
    } else if (!file->is_own && file->events->defined == 0) {
        file->is_own = true;
        pk_vector_clear(&file->decoder.streams);
        pk_table_clear(&file->decoder.ids);
    }
}

/* Each source defines its streams again, under the same ids. */
static pk_error *add_stream(recording *file, const pk_stream_chunk *chunk)
{
    pk_perf_decoder *decoder = &file->decoder;
    struct perf_event_attr attr = pk_perf_attr_from(chunk->attr.rows, chunk->attr.count);
    const pk_perf_stream *known = pk_perf_stream_with_id(decoder, chunk->id);
    if (known) {
        file->chunks->stream = known - decoder->streams.rows;
        decoder->streams.rows[file->chunks->stream] =
            (pk_perf_stream){attr, chunk->event, pk_perf_ticks_of(&attr)};
        return NULL;
    }
    pk_error *error = events_check_count(decoder->streams.count + 1, file->chunks->partial.offset);
    if (error)
        return error;
    file->chunks->stream = pk_perf_add_stream(decoder, &attr, chunk->event);
    pk_perf_add_id(decoder, file->chunks->stream, chunk->id);
    return NULL;
}

/* An event's stream is defined just before it. */
static void give_attr(recording *file, pk_event_record *event)
{
    const pk_perf_stream *stream =
        file->decoder.streams.count ? &file->decoder.streams.rows[file->chunks->stream] : NULL;
    if (!stream || stream->event != event->event)
        return;
    void *copy = pk_batch_allocate(&file->decoder.batch, sizeof stream->attr);
    event->header.origin =
        (pk_array){memcpy(copy, &stream->attr, sizeof stream->attr), sizeof stream->attr, 1};
    event->header.origin_format = PK_PERF_ATTR_FORMAT;
}

/* The host would refuse it too, but that would end the run instead of this one file. */
static pk_error *check_event(chunk_reader *chunks, const pk_record *record, uint64_t offset)
{
    uint32_t event;
    switch (record->kind) {
    case PK_RECORD_EVENT:
    case PK_RECORD_COUNT:
    case PK_RECORD_LOSS:
    case PK_RECORD_THROTTLE:
    case PK_RECORD_RAW_SAMPLE:
    case PK_RECORD_EDGE:
        memcpy(&event, record + 1, sizeof event); /* the first field of each */
        break;
    default:
        return NULL;
    }
    if (record->kind == PK_RECORD_EVENT && event < PK_EVENT_LIMIT) {
        pk_fill(&chunks->defined, event + 1);
        chunks->defined.rows[event] = true;
    }
    if (event < chunks->defined.count ? chunks->defined.rows[event]
                                      : record->kind == PK_RECORD_LOSS && event == PK_NONE)
        return NULL;
    return pk_fail("offset 0x%" PRIx64 ": a record is of an event that the file has not defined",
                   offset);
}

/* False for the first, which the host has been told of already. */
static bool begin_source(recording *file, pk_source_record *source)
{
    bool is_later = file->chunks->has_source;
    file->chunks->has_source = true;
    file->chunks->defined.count = file->chunks->frames = file->chunks->last_frames.count = 0;
    file->decoder.latest_time = 0;
    source->name = file->path;
    source->header.flags &= ~PK_SOURCE_LIVE;
    return is_later;
}

static pk_error *apply(recording *file, pk_record *record)
{
    const pk_note_chunk *note = (const pk_note_chunk *)record;
    switch (record->kind) {
    case PK_CHUNK_BEGIN:
        begin(file, (const pk_begin_chunk *)record);
        return NULL;
    case PK_CHUNK_END:
        file->chunks->ended = true;
        return NULL;
    case PK_CHUNK_STREAM:
        return add_stream(file, (const pk_stream_chunk *)record);
    case PK_CHUNK_NOTE:
        file->host->log(file->host, note->level == PK_LOG_NOTICE ? PK_LOG_NOTICE : PK_LOG_WARNING,
                        note->text);
        return NULL;
    case PK_RECORD_SOURCE:
        if (!begin_source(file, (pk_source_record *)record))
            return NULL;
        break;
    case PK_RECORD_EVENT:
        give_attr(file, (pk_event_record *)record);
        break;
    case PK_RECORD_FRAME:
        if (((const pk_frame_record *)record)->frame != file->chunks->frames++)
            return pk_fail("offset 0x%" PRIx64 ": a frame is defined out of turn",
                           file->chunks->partial.offset);
        break;
    case PK_RECORD_MAPPING:
        file->chunks->replaces_mapping = true;
        break;
    default:
        break;
    }
    pk_push(&file->decoder.batch.records, record);
    return NULL;
}

/* Makes a record of the pieces, and forgets them. `*record` is NULL if the kind is unknown. */
static pk_error *take_chunk(recording *file, raw_chunk *chunk, uint32_t kind, pk_record **record)
{
    pk_cursor bytes = pk_cursor_over(chunk->bytes.rows, chunk->bytes.count, 0);
    *record = pk_chunk_read(&file->decoder.batch, kind, &bytes);
    chunk->bytes.count = 0;
    if (bytes.failed)
        return pk_fail("offset 0x%" PRIx64 ": a chunk of kind %u is damaged", chunk->offset, kind);
    return NULL;
}

static pk_array add_kept_frames(recording *file, const pk_context_chunk *context)
{
    chunk_reader *chunks = file->chunks;
    uint32_t own = context->symbolic_stack.count, count = own + context->kept;
    pk_frame_use *frames = pk_batch_allocate(&file->decoder.batch, count * sizeof *frames);
    for (uint32_t i = 0; i < own; i++)
        frames[i] = *PK_ROW(pk_frame_use, context->symbolic_stack, i);
    for (uint32_t i = own; i < count; i++) {
        frames[i] = chunks->last_frames.rows[chunks->last_frames.count - (count - i)];
        frames[i].native_callees += context->native_depth - chunks->last_native_depth;
    }
    chunks->last_frames.count = 0;
    pk_append(&chunks->last_frames, frames, count);
    chunks->last_native_depth = context->native_depth;
    return (pk_array){frames, count, sizeof *frames};
}

/* Gives a sample the symbolic frames and labels that came before it, if any did. */
static pk_error *add_context(recording *file, pk_raw_sample_record *sample)
{
    chunk_reader *chunks = file->chunks;
    if (!chunks->context.bytes.count)
        return NULL;
    pk_record *record;
    pk_error *error = take_chunk(file, &chunks->context, PK_CHUNK_CONTEXT, &record);
    if (error)
        return error;
    const pk_context_chunk *context = (const pk_context_chunk *)record;
    bool is_sound = context->labels.count <= PK_LABEL_LIMIT &&
                    context->kept <= PK_MIN(chunks->last_frames.count, PK_STACK_DEPTH_LIMIT);
    PK_EACH_ROW (pk_frame_use, use, context->symbolic_stack)
        is_sound &= use->frame < chunks->frames;
    if (!is_sound)
        return pk_fail("offset 0x%" PRIx64
                       ": a sample has over %d labels, or a frame that the file has not defined",
                       chunks->context.offset, PK_LABEL_LIMIT);
    sample->symbolic_stack = add_kept_frames(file, context);
    sample->labels = context->labels;
    return NULL;
}

/* These are read with their sample, because the batch may be emitted before that. */
static void keep_for_sample(raw_chunk *chunk, raw_chunk *kept)
{
    raw_chunk spare = {{kept->bytes.rows, 0, kept->bytes.capacity}, 0};
    *kept = *chunk;
    *chunk = spare;
}

pk_error *chunks_read(recording *file, uint32_t type, pk_cursor body)
{
    chunk_reader *chunks = file->chunks;
    pk_chunk_piece piece;
    if (!pk_chunk_read_piece(type, body, &piece)) {
        if (type == PK_PERF_RECORD_EVENT_TYPE)
            events_read_type(file, body);
        return NULL;
    }
    if (!file->is_own && piece.kind != PK_CHUNK_BEGIN)
        return NULL;
    raw_chunk *chunk = &chunks->partial;
    if (chunk->bytes.count == 0)
        chunk->offset = pk_cursor_offset(&body) - sizeof(struct perf_event_header);
    pk_append(&chunk->bytes, piece.bytes.next, pk_cursor_left(&piece.bytes));
    if (piece.bytes.failed || chunk->bytes.count > PK_CHUNK_LIMIT)
        return pk_fail("offset 0x%" PRIx64 ": a chunk is longer than its record, or than %s",
                       chunk->offset, pk_byte_size(PK_CHUNK_LIMIT).text);
    if (piece.continues)
        return NULL;
    if (piece.kind == PK_RECORD_RAW_SAMPLE || piece.kind == PK_CHUNK_CONTEXT) {
        keep_for_sample(chunk,
                        piece.kind == PK_CHUNK_CONTEXT ? &chunks->context : &chunks->details);
        chunks->awaits_sample |= piece.kind == PK_RECORD_RAW_SAMPLE;
        return NULL;
    }

    pk_record *record;
    pk_error *error = take_chunk(file, chunk, piece.kind, &record);
    if (!record) {
        chunks->unknown += !error;
        return error;
    }
    if (record->kind == PK_CHUNK_DERIVED_SAMPLE) {
        record->kind = PK_RECORD_RAW_SAMPLE;
        error = add_context(file, (pk_raw_sample_record *)record);
    }
    if (!error)
        error = check_event(chunks, record, chunk->offset);
    return error ? error : apply(file, record);
}

static void add_details(pk_raw_sample_record *sample, const pk_raw_sample_record *details)
{
    sample->header.flags = details->header.flags;
    sample->truncation = PK_MIN(details->truncation, PK_TRUNCATION_REASONS - 1);
    sample->samples = details->samples;
    if (details->data_address)
        sample->data_address = details->data_address;
    if (details->kernel_stack.count || details->user_stack.count) {
        sample->kernel_stack = details->kernel_stack;
        sample->user_stack = details->user_stack;
    }
    if (details->branches.count)
        sample->branches = details->branches;
    if (details->payload.count)
        sample->payload = details->payload;
}

static pk_error *complete_sample(recording *file, pk_raw_sample_record *sample)
{
    chunk_reader *chunks = file->chunks;
    sample->truncation = PK_STACK_WHOLE;
    if (chunks->awaits_sample) {
        chunks->awaits_sample = false;
        pk_record *details;
        pk_error *error = take_chunk(file, &chunks->details, PK_RECORD_RAW_SAMPLE, &details);
        if (error)
            return error;
        add_details(sample, (const pk_raw_sample_record *)details);
        chunks->code_epoch = ((const pk_raw_sample_record *)details)->code_epoch;
    }
    sample->code_epoch = chunks->code_epoch;
    sample->header.flags |= PK_SAMPLE_HAS_CODE_EPOCH;
    if (chunks->unwinds && sample->registers.count) {
        sample->truncation = PK_STACK_WHOLE;
        sample->header.flags &= ~PK_SAMPLE_JOINED;
    } else {
        sample->registers.count = sample->stack_copy.count = 0;
    }
    return add_context(file, sample);
}

pk_error *chunks_complete(recording *file, uint32_t first, uint64_t offset)
{
    chunk_reader *chunks = file->chunks;
    pk_batch *batch = &file->decoder.batch;
    pk_error *error = NULL;
    for (uint32_t i = first; i < batch->records.count && !error; i++) {
        pk_record *record = batch->records.rows[i];
        error = check_event(chunks, record, offset);
        if (!error && record->kind == PK_RECORD_RAW_SAMPLE)
            error = complete_sample(file, (pk_raw_sample_record *)record);
    }
    if (error || chunks->replaces_mapping)
        batch->records.count = first;
    chunks->replaces_mapping = false;
    return error;
}

void chunks_clear(chunk_reader *chunks)
{
    pk_vector_clear(&chunks->partial.bytes);
    pk_vector_clear(&chunks->details.bytes);
    pk_vector_clear(&chunks->context.bytes);
    pk_vector_clear(&chunks->defined);
    pk_vector_clear(&chunks->last_frames);
}
