#include "records.h"

#include "base/text.h"
#include "chunks.h"
#include "deferred.h"
#include "events.h"
#include "facts.h"
#include "files.h"
#include "hiperf.h"
#include "losses.h"
#include "offcpu.h"
#include "sections.h"
#include "simpleperf.h"
#include "symbol_maps.h"
#include "tracing.h"
#include "walker.h"

#include <inttypes.h>

void records_amend_sample(void *context, const pk_perf_stream *stream,
                          struct perf_event_header *header, pk_perf_sample *sample, pk_cursor rest)
{
    recording *file = context;
    deferred_observe(file->deferred, sample);
    if (pk_cursor_left(&rest))
        hiperf_restore_stack(file, sample, rest);
    if (stream->attr.config == PERF_COUNT_SW_BPF_OUTPUT)
        offcpu_amend_sample(file, stream, header, sample);
}

pk_error *records_advance(recording *file, uint64_t time)
{
    return recording_advance(file, deferred_limit_advance(file->deferred, time));
}

static void define_events(recording *file)
{
    if (file->is_own)
        return;
    facts_emit(file);
    events_define(file);
    symbol_maps_emit(file);
}

/*
 * A round is one visit to every CPU's ring. What comes after a round is no older than all that
 * had been seen by the end of the round before.
 */
static pk_error *finish_round(recording *file)
{
    if (file->records->has_parts)
        return NULL;
    define_events(file);
    uint64_t complete_to = file->is_own ? file->decoder.latest_time : file->records->round_time;
    file->records->round_time = file->decoder.latest_time;
    pk_error *error = recording_emit(file);
    return error ? error : records_advance(file, complete_to);
}

static pk_error *take_kernel_record(recording *file, pk_cursor record)
{
    pk_batch *batch = &file->decoder.batch;
    uint32_t first = batch->records.count;
    pk_error *error = pk_perf_decode(&file->decoder, record, NULL);
    if (!error && file->is_own)
        return chunks_complete(file, first, pk_cursor_offset(&record));
    if (error || batch->records.count == first)
        return error;
    pk_record *result = batch->records.rows[first];
    if (result->kind == PK_RECORD_MAPPING)
        files_complete_mapping(file, (pk_mapping_record *)result, record);
    else if (result->kind == PK_RECORD_LOSS)
        losses_attribute(file, (pk_loss_record *)result, record);
    else if (result->kind == PK_RECORD_RAW_SAMPLE && file->deferred->cookie)
        deferred_take_samples(file, first);
    else if (file->symbol_maps->by_pid.count)
        symbol_maps_restore(file, result);
    return NULL;
}

static pk_error *take_record(recording *file, pk_cursor record);

static pk_error *take_split_record(recording *file, uint64_t offset)
{
    PK_AUTO_VECTOR pk_bytes joined = file->records->split_record;
    file->records->split_record = (pk_bytes){0};
    pk_cursor record = pk_cursor_over(joined.rows, joined.count, offset);
    pk_cursor start = record;
    uint32_t type = pk_perf_read_header(&start).type;
    if (start.failed || type == PK_SIMPLEPERF_RECORD_SPLIT ||
        type == PK_SIMPLEPERF_RECORD_SPLIT_END)
        return pk_fail("offset 0x%" PRIx64 ": the pieces of a split record make no record", offset);
    return recording_emit_before(file, take_record(file, record));
}

static void warn_of_unread(const recording *file, const char *what)
{
    pk_log(file->host, PK_LOG_WARNING, "%s also holds %s, which profkit does not read; perf does",
           file->path, what);
}

static pk_error *take_tool_record(recording *file, struct perf_event_header header,
                                  pk_cursor record)
{
    pk_cursor body = record;
    pk_perf_read_header(&body);
    switch (header.type) {
    case PK_PERF_RECORD_FINISHED_ROUND:
        return finish_round(file);
    case PK_PERF_RECORD_ATTR:
        return file->is_own ? NULL : events_read_attr_record(file, body);
    case PK_PERF_RECORD_EVENT_TYPE:
    case PK_PERF_RECORD_ID_INDEX:
        return chunks_read(file, header.type, body);
    case PK_PERF_RECORD_EVENT_UPDATE:
        events_read_update(file, body);
        return NULL;
    case PK_PERF_RECORD_FEATURE:
        sections_read_record(file, body);
        return NULL;
    case PK_PERF_RECORD_BUILD_ID:
        sections_read_build_ids(file, &record);
        return NULL;
    case PK_PERF_RECORD_TRACING_DATA:
    case PK_SIMPLEPERF_RECORD_TRACING_DATA:
        tracing_read_formats(file, &body);
        return NULL;
    case PK_PERF_RECORD_AUXTRACE:
        warn_of_unread(file, "a hardware trace");
        return NULL;
    case PK_PERF_RECORD_STAT:
        warn_of_unread(file, "the counts of perf stat");
        return NULL;
    case PK_SIMPLEPERF_RECORD_KERNEL_SYMBOL:
        return simpleperf_read_kernel_symbols(file, body);
    case PK_SIMPLEPERF_RECORD_EVENT_ID:
        return simpleperf_read_event_ids(file, body);
    case PK_SIMPLEPERF_RECORD_SPLIT:
        if (file->records->split_record.count > RECORD_LIMIT)
            return pk_fail("offset 0x%" PRIx64 ": a split record is over the limit of %s",
                           pk_cursor_offset(&record), pk_byte_size(RECORD_LIMIT).text);
        pk_append(&file->records->split_record, body.next, pk_cursor_left(&body));
        return NULL;
    case PK_SIMPLEPERF_RECORD_SPLIT_END:
        return take_split_record(file, pk_cursor_offset(&record));
    default:
        return NULL;
    }
}

/* In a pipe, the names of events may come after the first mappings. */
static bool needs_events(const recording *file, uint32_t type)
{
    return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_LOST ||
           type == PERF_RECORD_LOST_SAMPLES || type == PERF_RECORD_THROTTLE || !file->pipe_format;
}

static pk_error *take_record(recording *file, pk_cursor record)
{
    pk_cursor body = record;
    struct perf_event_header header = pk_perf_read_header(&body);
    if (header.type != PERF_RECORD_SAMPLE && !pk_perf_record_name(header.type) &&
        file->records->unknown_records++ == 0)
        file->records->first_unknown_type = header.type;
    if (header.type >= PK_PERF_RECORD_ATTR)
        return take_tool_record(file, header, record);
    if (file->events->defined < file->decoder.streams.count && needs_events(file, header.type))
        define_events(file);
    if (header.type == PK_PERF_RECORD_CALLCHAIN_DEFERRED)
        return deferred_take_stack(file, record);
    return take_kernel_record(file, record);
}

/* Makes sure that a dump sees the record, even if nothing else comes of it. */
static pk_error *take_and_show(recording *file, pk_cursor record)
{
    pk_batch *batch = &file->decoder.batch;
    uint32_t first = batch->records.count;
    pk_error *error = take_record(file, record);
    for (uint32_t i = first; i < batch->records.count; i++)
        if (batch->records.rows[i]->origin.rows == record.next ||
            pk_same_text(batch->records.rows[i]->origin_format, PK_PERF_UNJOINED_FORMAT))
            return error;
    pk_record opaque = PK_RECORD_HEADER(pk_record, PK_RECORD_OPAQUE);
    opaque.origin = (pk_array){record.next, pk_cursor_left(&record), 1};
    opaque.origin_format = PK_PERF_RECORD_FORMAT;
    recording_add(file, &opaque);
    return error;
}

pk_error *records_take(recording *file, pk_cursor record)
{
    return recording_is_dumped(file) ? take_and_show(file, record) : take_record(file, record);
}

pk_error *records_finish(recording *file)
{
    define_events(file);
    deferred_finish(file);
    if (file->chunks->unknown)
        pk_log(file->host, PK_LOG_NOTICE,
               "%s was written by a later profkit; skipped %s chunk(s) that this one has no use "
               "for",
               file->path, pk_grouped(file->chunks->unknown).text);
    if (file->records->unknown_records)
        pk_log(file->host, PK_LOG_WARNING,
               "%s: skipped %s record(s) of unknown type, the first of type %u", file->path,
               pk_grouped(file->records->unknown_records).text, file->records->first_unknown_type);
    if (file->decoder.stray_samples)
        pk_log(file->host, PK_LOG_WARNING, "%s: skipped %s sample(s) that belong to no event in it",
               file->path, pk_grouped(file->decoder.stray_samples).text);
    return recording_emit(file);
}

void records_clear(record_state *state)
{
    pk_vector_clear(&state->split_record);
}
