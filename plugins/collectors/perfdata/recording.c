#include "recording.h"

#include "base/text.h"
#include "header.h"
#include "sections.h"
#include "simpleperf.h"
#include "tracing.h"

#include <inttypes.h>

/* In a folder that perf wrote: the file with the header, and what its other files start with. */
#define MAIN_PART "data"
/* perf writes a part for each CPU at most, and Linux has no more of them than this. */
#define PART_LIMIT 8192

static void amend_sample(void *context, const pk_perf_stream *stream,
                         struct perf_event_header *header, pk_perf_sample *sample, pk_cursor rest)
{
    recording *file = context;
    deferred_observe(&file->deferred, sample);
    if (pk_cursor_left(&rest))
        hiperf_restore_stack(file, sample, rest);
    if (stream->attr.config == PERF_COUNT_SW_BPF_OUTPUT)
        events_amend_wait(file, stream, header, sample);
}

recording *recording_create(const pk_host *host, const char *path)
{
    recording *file = PK_NEW(recording);
    file->host = host;
    file->path = path;
    file->decoder =
        (pk_perf_decoder){.wants = host->wants, .amend = amend_sample, .amend_context = file};
    return file;
}

void recording_destroy(recording *file)
{
    if (!file)
        return;
    PK_EACH (run, &file->parts)
        walker_destroy(&run->records);
    pk_vector_clear(&file->parts);
    pk_perf_decoder_clear(&file->decoder);
    events_clear(&file->events);
    facts_clear(&file->facts);
    files_clear(&file->files);
    hiperf_clear(&file->stacks);
    deferred_clear(&file->deferred);
    chunks_clear(&file->chunks);
    pk_vector_clear(&file->split_record);
    pk_arena_clear(&file->arena);
    free(file);
}

void recording_describe(recording *file, const char *format, const char *text)
{
    pk_record opaque = PK_RECORD_HEADER(pk_record, PK_RECORD_OPAQUE);
    size_t size = strlen(text);
    opaque.origin =
        (pk_array){memcpy(pk_batch_allocate(&file->decoder.batch, size), text, size), size, 1};
    opaque.origin_format = format;
    recording_add(file, &opaque);
}

static pk_error *from_host(recording *file, pk_error *error)
{
    file->host_failed |= error != NULL;
    return error;
}

static pk_error *emit(recording *file)
{
    return from_host(file, pk_batch_emit(&file->decoder.batch, file->host));
}

/* Tells the host that no record from here on is older than `time`. */
static pk_error *advance(recording *file, uint64_t time)
{
    time = deferred_settle(&file->deferred, time);
    return time ? from_host(file, file->host->advance(file->host, time)) : NULL;
}

/* Emits the records that were whole before `error`, if any, and passes that on. */
static pk_error *emit_before(recording *file, pk_error *error)
{
    pk_error *refusal = file->host_failed ? NULL : emit(file);
    if (refusal)
        pk_error_destroy(error);
    return refusal ? refusal : error;
}

/* ---- Opening ---- */

static bool folder_has(const char *folder, const char *name)
{
    PK_AUTO_FREE char *path = pk_format("%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

bool recording_is_folder(const char *path)
{
    return folder_has(path, MAIN_PART) &&
           (folder_has(path, MAIN_PART ".0") || folder_has(path, "kcore_dir"));
}

static pk_error *open_other_parts(recording *file)
{
    for (uint32_t number = 0;; number++) {
        PK_AUTO_FREE char *path = pk_format("%s/" MAIN_PART ".%u", file->path, number);
        if (access(path, F_OK) != 0)
            return NULL;
        if (number == PART_LIMIT)
            return pk_fail("it has more than the limit of %s parts; record with fewer --threads",
                           pk_grouped(PART_LIMIT).text);
        input source;
        pk_error *error = input_open_part(&source, path);
        pk_push(&file->parts, (part){.records = walker_create(source, 0, UINT64_MAX)});
        if (error)
            return pk_error_wrap(error, "%s", pk_base_name(path));
    }
}

pk_error *recording_open(recording *file)
{
    pk_source_record source_record = {PK_RECORD_HEADER(pk_source_record, PK_RECORD_SOURCE),
                                      file->path};
    recording_add(file, &source_record.header);

    bool is_folder = recording_is_folder(file->path);
    PK_AUTO_FREE char *path = pk_format("%s%s", file->path, is_folder ? "/" MAIN_PART : "");
    input source;
    pk_perf_section data = {0};
    pk_error *error = input_open(&source, path, is_folder);
    if (!error)
        error = header_read(file, &source, &data);
    pk_push(&file->parts,
            (part){.records = walker_create(source, data.offset, data.offset + data.size)});
    if (!error && is_folder)
        error = open_other_parts(file);
    file->begun = !error;
    return error ? error : emit(file);
}

/* ---- Records ---- */

static void define(recording *file)
{
    if (file->chunks.in_use)
        return;
    facts_emit(file);
    events_define(file);
}

/*
 * A round is one visit to every CPU's ring. What comes after a round is no older than all that
 * had been seen by the end of the round before.
 */
static pk_error *finish_round(recording *file)
{
    if (file->parts.count > 1)
        return NULL;
    define(file);
    uint64_t settled = file->chunks.in_use ? file->decoder.latest_time : file->round_time;
    file->round_time = file->decoder.latest_time;
    pk_error *error = emit(file);
    return error ? error : advance(file, settled);
}

static pk_error *take_kernel_record(recording *file, pk_cursor record)
{
    pk_batch *batch = &file->decoder.batch;
    uint32_t first = batch->records.count;
    pk_error *error = pk_perf_decode(&file->decoder, record, NULL);
    if (!error && file->chunks.in_use)
        return chunks_complete(file, first, pk_cursor_offset(&record));
    if (error || batch->records.count == first)
        return error;
    pk_record *result = batch->records.rows[first];
    if (result->kind == PK_RECORD_MAPPING)
        files_complete_mapping(file, (pk_mapping_record *)result, record);
    else if (result->kind == PK_RECORD_LOSS)
        events_settle_loss(file, (pk_loss_record *)result, record);
    else if (result->kind == PK_RECORD_RAW_SAMPLE && file->deferred.cookie &&
             !recording_is_dumped(file))
        deferred_take_samples(file, first);
    return NULL;
}

static pk_error *take_record(recording *file, pk_cursor record);

static pk_error *take_split_record(recording *file, uint64_t offset)
{
    PK_AUTO_VECTOR pk_bytes joined = file->split_record;
    file->split_record = (pk_bytes){0};
    pk_cursor record = pk_cursor_over(joined.rows, joined.count, offset);
    pk_cursor start = record;
    uint32_t type = pk_perf_read_header(&start).type;
    if (start.failed || type == PK_SIMPLEPERF_RECORD_SPLIT ||
        type == PK_SIMPLEPERF_RECORD_SPLIT_END)
        return pk_fail("offset 0x%" PRIx64 ": the pieces of a split record make no record", offset);
    return emit_before(file, take_record(file, record));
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
        return file->chunks.in_use ? NULL : events_read_attr_record(file, body);
    case PK_PERF_RECORD_EVENT_TYPE:
        return chunks_read(file, body);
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
        tracing_read_names(file, &body);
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
        if (file->split_record.count > RECORD_LIMIT)
            return pk_fail("offset 0x%" PRIx64 ": a split record is over the limit of %s",
                           pk_cursor_offset(&record), pk_byte_size(RECORD_LIMIT).text);
        pk_append(&file->split_record, body.next, pk_cursor_left(&body));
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
           type == PERF_RECORD_LOST_SAMPLES || type == PERF_RECORD_THROTTLE ||
           !file->parts.rows->records.source.pipe_format;
}

static pk_error *take_record(recording *file, pk_cursor record)
{
    pk_cursor body = record;
    struct perf_event_header header = pk_perf_read_header(&body);
    if (header.type != PERF_RECORD_SAMPLE && !pk_perf_record_name(header.type) &&
        file->unknown_records++ == 0)
        file->first_unknown_type = header.type;
    if (header.type >= PK_PERF_RECORD_ATTR)
        return take_tool_record(file, header, record);
    if (file->events.defined < file->decoder.streams.count && needs_events(file, header.type))
        define(file);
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
        if (batch->records.rows[i]->origin.rows == record.next)
            return error;
    pk_record opaque = PK_RECORD_HEADER(pk_record, PK_RECORD_OPAQUE);
    opaque.origin = (pk_array){record.next, pk_cursor_left(&record), 1};
    opaque.origin_format = PK_PERF_RECORD_FORMAT;
    recording_add(file, &opaque);
    return error;
}

static pk_error *walk_window(recording *file, walker *records)
{
    pk_error *error = walker_refill(records);
    bool dumped = recording_is_dumped(file);
    for (pk_cursor record; !error && !file->chunks.ended && walker_next(records, &record);) {
        error = dumped ? take_and_show(file, record) : take_record(file, record);
        if (error && !file->host_failed)
            error = walker_locate(records, error);
        else if (!error && pk_batch_is_full(&file->decoder.batch))
            error = emit(file);
    }
    return emit_before(file, error);
}

/* ---- The end ---- */

static pk_error *check_end(const recording *file, const walker *records)
{
    uint64_t position = walker_position(records);
    bool has_end = records->end != UINT64_MAX;
    if (has_end && records->end <= records->source.size && walker_stopped_short(records))
        return pk_fail("offset 0x%" PRIx64 ": a record runs past the end of the data, so the file "
                       "is damaged",
                       position);
    bool lacks_end = file->chunks.in_use || file->unfinished;
    if (lacks_end || walker_stopped_short(records) || (has_end && position < records->end))
        pk_log(file->host, PK_LOG_WARNING,
               "%s was cut short at offset 0x%" PRIx64 " (its recorder was killed, or the disk was "
               "full): every whole record before that is used",
               file->path, position);
    return NULL;
}

static pk_error *finish(recording *file)
{
    define(file);
    deferred_finish(file);
    if (file->chunks.unknown)
        pk_log(file->host, PK_LOG_NOTICE,
               "%s was written by a later profkit; skipped %s chunk(s) that this one has no use "
               "for",
               file->path, pk_grouped(file->chunks.unknown).text);
    if (file->unknown_records)
        pk_log(file->host, PK_LOG_WARNING,
               "%s: skipped %s record(s) of unknown type, the first of type %u", file->path,
               pk_grouped(file->unknown_records).text, file->first_unknown_type);
    if (file->decoder.stray_samples)
        pk_log(file->host, PK_LOG_WARNING, "%s: skipped %s sample(s) that belong to no event in it",
               file->path, pk_grouped(file->decoder.stray_samples).text);
    return emit(file);
}

static part *earliest_part(const recording *file)
{
    part *earliest = NULL;
    PK_EACH (run, &file->parts)
        if (!run->records.ended && (!earliest || run->time < earliest->time))
            earliest = run;
    return earliest;
}

pk_error *recording_read(recording *file, bool *finished)
{
    part *run = earliest_part(file);
    *finished = !run || file->chunks.ended;
    if (*finished)
        return finish(file);

    pk_error *error = file->parts.count > 1 ? advance(file, run->time) : NULL;
    file->decoder.latest_time = run->time;
    if (!error)
        error = walk_window(file, &run->records);
    run->time = file->decoder.latest_time;

    /* What follows the last record of an unfinished file may be anything. */
    if (error && file->unfinished && !file->host_failed) {
        pk_error_destroy(PK_TAKE(error));
        run->records.ended = true;
    }
    return error || !run->records.ended ? error : check_end(file, &run->records);
}

uint64_t recording_position(const recording *file)
{
    uint64_t position = 0;
    PK_EACH (run, &file->parts)
        position += walker_position(&run->records);
    return position;
}
