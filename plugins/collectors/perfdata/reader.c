#include "reader.h"

#include "base/text.h"
#include "chunks.h"
#include "deferred.h"
#include "event_names.h"
#include "events.h"
#include "facts.h"
#include "files.h"
#include "header.h"
#include "hiperf.h"
#include "perf_data/recognize.h"
#include "records.h"
#include "symbol_maps.h"
#include "walker.h"

#include <inttypes.h>

/* In a folder that perf wrote: the file with the header, and what its other files start with. */
/* perf writes a part for each CPU at most, and Linux has no more of them than this. */
#define PART_LIMIT 8192

/* A run of records. `perf record --threads` writes one for each CPU, beside the main one. */
typedef struct part {
    walker records;
    uint64_t time; /* the latest of its records so far */
} part;

struct reader {
    recording file;
    PK_VECTOR(part) parts;
    bool begun;

    event_names event_names;
    event_list events;
    fact_list facts;
    file_list files;
    symbol_map_list symbol_maps;
    hiperf_stacks stacks;
    deferred_stacks deferred;
    chunk_reader chunks;
    record_state records;
};

reader *reader_create(const pk_host *host, const char *path, bool unwind_again)
{
    reader *self = PK_NEW(reader);
    self->chunks.unwinds = unwind_again;
    self->file = (recording){
        .host = host,
        .path = path,
        .decoder = {.wants = host->wants,
                    .amend = records_amend_sample,
                    .amend_context = &self->file},
        .event_names = &self->event_names,
        .events = &self->events,
        .facts = &self->facts,
        .files = &self->files,
        .symbol_maps = &self->symbol_maps,
        .stacks = &self->stacks,
        .deferred = &self->deferred,
        .chunks = &self->chunks,
        .records = &self->records,
    };
    return self;
}

void reader_destroy(reader *self)
{
    if (!self)
        return;
    PK_EACH (run, &self->parts)
        walker_destroy(&run->records);
    pk_vector_clear(&self->parts);
    event_names_clear(&self->event_names);
    events_clear(&self->events);
    facts_clear(&self->facts);
    files_clear(&self->files);
    symbol_maps_clear(&self->symbol_maps);
    hiperf_clear(&self->stacks);
    deferred_clear(&self->deferred);
    chunks_clear(&self->chunks);
    records_clear(&self->records);
    pk_fields_clear(&self->file.fields);
    pk_perf_decoder_clear(&self->file.decoder);
    pk_arena_clear(&self->file.arena);
    free(self);
}

bool reader_has_begun(const reader *self)
{
    return self->begun;
}

bool reader_is_foreign(const reader *self)
{
    return self->parts.rows->records.source.foreign;
}

bool reader_host_failed(const reader *self)
{
    return self->file.host_failed;
}

/* ---- Opening ---- */

static pk_error *open_other_parts(reader *self)
{
    for (uint32_t number = 0;; number++) {
        PK_AUTO_FREE char *path = pk_format("%s/" PK_PERF_MAIN_PART ".%u", self->file.path, number);
        if (access(path, F_OK) != 0)
            return NULL;
        if (number == PART_LIMIT)
            return pk_fail("it has more than the limit of %s parts; record with fewer --threads",
                           pk_grouped(PART_LIMIT).text);
        input source;
        pk_error *error = input_open_part(&source, path);
        pk_push(&self->parts, (part){.records = walker_create(source, 0, UINT64_MAX)});
        if (error)
            return pk_error_wrap(error, "%s", pk_base_name(path));
    }
}

pk_error *reader_open(reader *self)
{
    recording *file = &self->file;
    pk_source_record source_record = {PK_RECORD_HEADER(pk_source_record, PK_RECORD_SOURCE),
                                      file->path};
    recording_add(file, &source_record.header);

    bool is_folder = pk_perf_is_folder(file->path);
    PK_AUTO_FREE char *path = pk_format("%s%s", file->path, is_folder ? "/" PK_PERF_MAIN_PART : "");
    input source;
    pk_perf_section data = {0};
    pk_error *error = input_open(&source, path, is_folder);
    file->pipe_format = source.pipe_format;
    if (!error)
        error = header_read(file, &source, &data);
    pk_push(&self->parts,
            (part){.records = walker_create(source, data.offset, data.offset + data.size)});
    if (!error && is_folder)
        error = open_other_parts(self);
    self->begun = !error;
    self->records.has_parts = self->parts.count > 1;
    return error ? error : recording_emit(file);
}

/* ---- Records ---- */

static pk_error *walk_window(recording *file, walker *records)
{
    pk_error *error = walker_refill(records);
    for (pk_cursor record; !error && !file->chunks->ended && walker_next(records, &record);) {
        error = records_take(file, record);
        if (error && !file->host_failed)
            error = walker_locate(records, error);
        else if (!error && pk_batch_is_full(&file->decoder.batch))
            error = recording_emit(file);
    }
    return recording_emit_before(file, error);
}

static pk_error *check_end(const recording *file, const walker *records)
{
    uint64_t position = walker_position(records);
    bool has_end = records->end != UINT64_MAX;
    bool in_zeros = walker_is_in_zeros(records);
    if (has_end && records->end <= records->source.size && walker_stopped_short(records) &&
        !in_zeros)
        return pk_fail("offset 0x%" PRIx64 ": a record runs past the end of the data, so the file "
                       "is damaged",
                       position);
    bool lacks_end = file->is_own || file->unfinished;
    if (!lacks_end && !walker_stopped_short(records) && !(has_end && position < records->end))
        return NULL;
    pk_log(file->host, PK_LOG_WARNING,
           "%s was cut short at offset 0x%" PRIx64 " (its recorder was killed, the disk was full "
           "or the power failed): every whole record before that is used",
           file->path, position);
    pk_property_record cut = {PK_RECORD_HEADER(pk_property_record, PK_RECORD_PROPERTY), "cut-short",
                              "true"};
    return pk_emit(file->host, &cut.header);
}

static part *earliest_part(const reader *self)
{
    part *earliest = NULL;
    PK_EACH (run, &self->parts)
        if (!run->records.ended && (!earliest || run->time < earliest->time))
            earliest = run;
    return earliest;
}

pk_error *reader_read(reader *self, bool *finished)
{
    recording *file = &self->file;
    part *run = earliest_part(self);
    *finished = !run || file->chunks->ended;
    if (*finished)
        return records_finish(file);

    pk_error *error = self->parts.count > 1 ? records_advance(file, run->time) : NULL;
    file->decoder.latest_time = run->time;
    if (!error)
        error = walk_window(file, &run->records);
    run->time = file->decoder.latest_time;

    /* What follows the last record of an unfinished file may be anything, often zeros. */
    if (error && !file->host_failed && (file->unfinished || walker_is_in_zeros(&run->records))) {
        pk_error_destroy(PK_TAKE(error));
        run->records.ended = true;
    }
    return error || !run->records.ended ? error : check_end(file, &run->records);
}

uint64_t reader_position(const reader *self)
{
    uint64_t position = 0;
    PK_EACH (run, &self->parts)
        position += walker_position(&run->records);
    return position;
}
