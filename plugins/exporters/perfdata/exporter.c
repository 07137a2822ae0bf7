/* Saves a run as perf.data that Linux perf opens and that profkit reports the same from. */
#include "base/text.h"
#include "perf_writer/writer.h"

#include <profkit/plugin.h>

typedef struct recorder {
    writer out;
    uint64_t size_limit; /* 0 for none */
    bool full;
} recorder;

static pk_error *begin(void *instance)
{
    writer *out = &((recorder *)instance)->out;
    writer_begin(out, out->host->output(out->host), pk_option_integer(out->host, "compress"));
    return NULL;
}

/* The recording ends here, so that its duration is that of the samples in it. */
static void stop_at_limit(recorder *self, uint64_t time)
{
    writer *out = &self->out;
    self->full = true;
    pk_span_record end = PK_RECORD_HEADER(pk_span_record, PK_RECORD_SPAN);
    end.time = time;
    end.flags = PK_SPAN_END;
    if (out->live)
        write_chunk(out, &end);
    pk_log(out->host, PK_LOG_WARNING, "the recording ends early, at its size limit of %s",
           pk_byte_size(self->size_limit).text);
    if (out->live)
        out->host->request_stop(out->host, "the recording has reached its size limit");
}

static bool is_over_limit(const recorder *self)
{
    const container *file = &self->out.file;
    return self->size_limit && file->size + file->records.count >= self->size_limit;
}

static pk_error *take_record(recorder *self, const pk_record *record)
{
    bool is_timed = record->kind >= PK_RECORD_SPAN;
    if (self->full && is_timed)
        return NULL;
    writer_add(&self->out, record);
    if (!is_timed || (!writer_is_full(&self->out) && !is_over_limit(self)))
        return NULL;
    pk_error *error = writer_flush(&self->out);
    if (!error && is_over_limit(self))
        stop_at_limit(self, record->time);
    return error;
}

static pk_error *take_records(void *instance, pk_array batch)
{
    recorder *self = instance;
    if (batch.count == 0)
        return self->out.file.about.streams.count ? writer_flush(&self->out) : NULL;
    pk_error *error = NULL;
    for (uint32_t i = 0; i < batch.count && !error; i++)
        error = take_record(self, pk_batch_record(batch, i));
    return error;
}

static pk_error *finish(void *instance, const pk_report *report)
{
    return writer_finish(&((recorder *)instance)->out, report);
}

static pk_error *create(const pk_host *host, void **instance)
{
    recorder *self = *instance = PK_NEW(recorder);
    self->out.host = host;
    self->out.keeps_stacks = pk_option_integer(host, "keep-stacks");
    self->size_limit = pk_option_integer(host, "max-size");
    return NULL;
}

static void destroy(void *instance)
{
    writer_deinit(&((recorder *)instance)->out);
    free(instance);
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
             PK_EXPORTER_KEYS_ONLY | PK_EXPORTER_SAVES_DERIVED | PK_EXPORTER_PARTS |
             PK_EXPORTER_NO_STACKS,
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
