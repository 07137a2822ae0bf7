/* Saves a run as perf.data that Linux perf opens and that profkit reports the same from. */
#include "base/text.h"
#include "writer.h"

#include <profkit/plugin.h>

static pk_error *flush(writer *out)
{
    ensure_stream(out);
    return container_flush(&out->file);
}

static pk_error *begin(void *self)
{
    writer *out = self;
    container_init(&out->file, out->host->output(out->host),
                   pk_option_integer(out->host, "compress"));
    PK_AUTO_FREE char *name = pk_format("profkit %s", out->host->version);
    pk_begin_chunk chunk = {PK_RECORD_HEADER(pk_begin_chunk, PK_CHUNK_BEGIN), PK_CHUNK_VERSION,
                            name};
    write_chunk(out, &chunk.header);
    return NULL;
}

/* The recording ends here, so that its duration is that of the samples in it. */
static void stop_at_limit(writer *out, uint64_t time)
{
    out->full = true;
    pk_span_record end = PK_RECORD_HEADER(pk_span_record, PK_RECORD_SPAN);
    end.time = time;
    end.flags = PK_SPAN_END;
    if (out->live)
        write_chunk(out, &end);
    pk_log(out->host, PK_LOG_WARNING, "the recording ends early, at its size limit of %s",
           pk_byte_size(out->size_limit).text);
    if (out->live)
        out->host->request_stop(out->host, "the recording has reached its size limit");
}

static bool is_over_limit(const writer *out)
{
    return out->size_limit && out->file.size + out->file.records.count >= out->size_limit;
}

static pk_error *take_record(writer *out, const pk_record *record)
{
    bool is_timed = record->kind >= PK_RECORD_SPAN;
    if (out->full && is_timed)
        return NULL;
    if (record->kind == PK_RECORD_SAMPLE)
        write_sample(out, (const pk_sample *)record);
    else
        write_record(out, record);
    /* The header holds the events, so it waits until their definitions are over. */
    if (!is_timed || (out->file.records.count < COMPRESSED_SLICE && !is_over_limit(out)))
        return NULL;
    pk_error *error = flush(out);
    if (!error && is_over_limit(out))
        stop_at_limit(out, record->time);
    return error;
}

static pk_error *take_records(void *self, pk_array batch)
{
    writer *out = self;
    if (batch.count == 0)
        return out->file.about.streams.count ? flush(out) : NULL;
    pk_error *error = NULL;
    for (uint32_t i = 0; i < batch.count && !error; i++)
        error = take_record(out, pk_batch_record(batch, i));
    return error;
}

static pk_error *finish(void *self, const pk_report *report)
{
    writer *out = self;
    PK_EACH_ROW (pk_note, note, report->notes) {
        pk_note_chunk chunk = {PK_RECORD_HEADER(pk_note_chunk, PK_CHUNK_NOTE), note->level,
                               note->text};
        if (!(note->flags & PK_NOTE_OF_ANALYSIS))
            write_chunk(out, &chunk.header);
    }
    pk_error *error = flush(out);
    if (!error)
        error = write_names(out, report);
    if (error)
        return error;
    write_chunk(out, &(pk_record)PK_RECORD_HEADER(pk_record, PK_CHUNK_END));
    error = container_finish(&out->file);

    const char *path = out->file.output->path;
    if (!error && strcmp(path, "-") != 0)
        pk_log(out->host, PK_LOG_HINT,
               "wrote %s sample%s to %s (%s); read it with: profkit report -i %s",
               pk_grouped(out->samples).text, out->samples == 1 ? "" : "s", path,
               pk_byte_size(out->file.size).text, path);
    return error;
}

static pk_error *create(const pk_host *host, void **self)
{
    writer *out = PK_NEW(writer);
    out->host = host;
    out->keeps_stacks = pk_option_integer(host, "keep-stacks");
    out->size_limit = pk_option_integer(host, "max-size");
    *self = out;
    return NULL;
}

static void destroy(void *self)
{
    writer *out = self;
    container_deinit(&out->file);
    pk_vector_clear(&out->stream_of_event);
    pk_table_clear(&out->frames);
    pk_vector_clear(&out->last_frames);
    pk_table_clear(&out->derived_events);
    pk_perf_decoder_clear(&out->checker);
    free(out);
}

static const pk_option options[] = {
    {.name = "compress",
     .type = PK_OPTION_BOOL,
     .letter = 'z',
     .help = "Compress the records with zstd"},
    {.name = "max-size",
     .type = PK_OPTION_SIZE,
     .help = "Stop once the records take this much space; names are added after that"},
    {.name = "keep-stacks",
     .type = PK_OPTION_BOOL,
     .help = "Also save registers and raw stack copies, which are large and can hold secrets"},
};

static const pk_exporter exporter = {
    .size = sizeof exporter,
    .flags = PK_EXPORTER_BINARY | PK_EXPORTER_RECORDING | PK_EXPORTER_EDGES | PK_EXPORTER_NO_ITEMS |
             PK_EXPORTER_KEYS_ONLY | PK_EXPORTER_SAVES_DERIVED,
    .default_output = "perf.data",
    .suffix = ".data",
    .begin = begin,
    .records = take_records,
    .report = finish,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "perfdata",
    .summary = "A recording, for profkit report, Linux perf and perf2bolt",
    .options = PK_ARRAY(options),
    .create = create,
    .destroy = destroy,
    .exporter = &exporter,
};
