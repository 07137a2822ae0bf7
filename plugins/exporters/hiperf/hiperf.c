/*
 * Exporter `hiperf`: hiperf's protobuf report, sample by sample. The names come first in the file
 * but are known last, so samples wait in a temporary file, where they cost no memory.
 */
#include "stream.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <profkit/plugin.h>

typedef struct hiperf_exporter {
    const pk_host *host;
    const char *spool_folder;
    FILE *spool;
} hiperf_exporter;

static pk_error *create(const pk_host *host, void **self)
{
    hiperf_exporter *exporter = PK_NEW(hiperf_exporter);
    const char *folder = getenv("TMPDIR");
    *exporter =
        (hiperf_exporter){.host = host, .spool_folder = folder && *folder ? folder : P_tmpdir};
    *self = exporter;
    return NULL;
}

static void destroy(void *self)
{
    hiperf_exporter *exporter = self;
    if (exporter->spool)
        fclose(exporter->spool);
    free(exporter);
}

static pk_error *spool_failure(const hiperf_exporter *exporter)
{
    return pk_fail_errno(errno, "cannot keep the samples in %s (TMPDIR chooses another folder)",
                         exporter->spool_folder);
}

static pk_error *begin(void *self)
{
    hiperf_exporter *exporter = self;
    PK_AUTO_FREE char *path = pk_format("%s/profkit-XXXXXX", exporter->spool_folder);
    PK_AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0 || unlink(path) != 0)
        return spool_failure(exporter);
    exporter->spool = fdopen(fd, "w+");
    if (!exporter->spool)
        return spool_failure(exporter);
    pk_take_fd(&fd);
    return NULL;
}

static pk_error *keep_samples(void *self, pk_array batch)
{
    hiperf_exporter *exporter = self;
    for (uint32_t i = 0; i < batch.count; i++) {
        const pk_record *record = pk_batch_record(batch, i);
        if (record->kind != PK_RECORD_SAMPLE)
            continue;
        const pk_sample *sample = (const pk_sample *)record;
        kept_sample kept = {record->time,   sample->weight, sample->stack,
                            sample->thread, sample->event,  0};
        if (fwrite(&kept, sizeof kept, 1, exporter->spool) != 1)
            return spool_failure(exporter);
    }
    return NULL;
}

static pk_error *write_report(void *self, const pk_report *report)
{
    hiperf_exporter *exporter = self;
    const pk_host *host = exporter->host;
    if (report->comparisons.count)
        return pk_fail("this format cannot hold a diff; pprof and json can");
    if (fseek(exporter->spool, 0, SEEK_SET) != 0)
        return spool_failure(exporter);
    stream_totals totals = write_stream(host->output(host)->stream, report, exporter->spool);
    if (ferror(exporter->spool))
        return spool_failure(exporter);
    if (totals.missing)
        return pk_fail("this format holds samples as they were taken; leave out --charge-named");
    if (!totals.written)
        pk_log(host, PK_LOG_WARNING,
               "the hiperf report is empty: it holds samples, and no counts or derived events");
    return NULL;
}

static const pk_exporter calls = {
    .size = sizeof calls,
    .flags = PK_EXPORTER_BINARY | PK_EXPORTER_NO_ITEMS,
    .default_output = "perf.proto",
    .suffix = ".proto",
    .begin = begin,
    .records = keep_samples,
    .report = write_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "hiperf",
    .summary = "hiperf's protobuf report, sample by sample",
    .create = create,
    .destroy = destroy,
    .exporter = &calls,
};
