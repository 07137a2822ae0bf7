/*
 * An example of a streaming exporter. It writes every sample, in order of time, with its stack.
 * Names are only known at the end, so it spools the samples' indexes to a temporary file, and walks
 * their stacks when it gets the report.
 */
#include <base/text.h>
#include <errno.h>
#include <inttypes.h>
#include <profkit/plugin.h>

struct spooled {
    uint64_t time;
    uint64_t weight;
    uint32_t event;
    uint32_t thread;
    uint32_t stack;
    int32_t cpu;
};

struct trace {
    const pk_host *host;
    FILE *spool;
    pk_scratch scratch;
};

static pk_error *create(const pk_host *host, void **self)
{
    struct trace *trace = *self = PK_NEW(struct trace);
    trace->host = host;
    return NULL;
}

static void destroy(void *self)
{
    struct trace *trace = self;
    if (trace->spool)
        fclose(trace->spool);
    pk_vector_clear(&trace->scratch);
    free(trace);
}

static pk_error *begin(void *self)
{
    struct trace *trace = self;
    trace->spool = tmpfile();
    return trace->spool ? NULL : pk_fail_errno(errno, "cannot make a temporary file");
}

static pk_error *take_records(void *self, pk_array batch)
{
    struct trace *trace = self;
    for (uint32_t i = 0; i < batch.count; i++) {
        const pk_record *record = pk_batch_record(batch, i);
        if (record->kind != PK_RECORD_SAMPLE)
            continue;
        const pk_sample *sample = (const pk_sample *)record;
        struct spooled row = {record->time,   sample->weight, sample->event,
                              sample->thread, sample->stack,  record->cpu};
        if (fwrite(&row, sizeof row, 1, trace->spool) != 1)
            return pk_fail_errno(errno, "cannot write a temporary file");
    }
    return NULL;
}

static void write_sample(struct trace *trace, const pk_report *report, const struct spooled *row)
{
    FILE *stream = trace->host->output(trace->host)->stream;
    const pk_thread *thread = pk_report_thread(report, row->thread);
    fprintf(stream, "%s %d/%d [%d] %.6f: ", pk_text_printable(thread->comm, &trace->scratch),
            thread->pid, thread->tid, row->cpu, (double)row->time / 1e9);
    fprintf(stream, "%" PRIu64 " %s\n", row->weight,
            pk_text_printable(pk_report_event(report, row->event)->name, &trace->scratch));
    for (pk_walk walk = pk_walk_start(report, row->stack); pk_walk_next(&walk);) {
        fprintf(stream, "\t%s", pk_text_printable(walk.function->name, &trace->scratch));
        if (walk.line->file)
            fprintf(stream, " at %s:%u", pk_text_printable(walk.line->file, &trace->scratch),
                    walk.line->line);
        putc('\n', stream);
    }
    putc('\n', stream);
}

static pk_error *export_report(void *self, const pk_report *report)
{
    struct trace *trace = self;
    if (fseek(trace->spool, 0, SEEK_SET) != 0)
        return pk_fail_errno(errno, "cannot write a temporary file");
    for (struct spooled row; fread(&row, sizeof row, 1, trace->spool) == 1;)
        write_sample(trace, report, &row);
    return ferror(trace->spool) ? pk_fail_errno(errno, "cannot read a temporary file") : NULL;
}

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_NO_ITEMS,
    .suffix = ".txt",
    .begin = begin,
    .records = take_records,
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "trace",
    .summary = "Every sample in order of time, with its stack",
    .create = create,
    .destroy = destroy,
    .exporter = &EXPORTER,
};
