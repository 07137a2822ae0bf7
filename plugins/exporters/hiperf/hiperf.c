/* Exporter `hiperf`: hiperf's protobuf report, sample by sample. */
#include "stream.h"

#include <profkit/plugin.h>

static pk_error *write_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    if (report->comparisons.count)
        return pk_fail("this format cannot hold a diff; pprof and json can");
    uint64_t written;
    pk_error *error = write_stream(host, report, &written);
    if (!error && !written)
        pk_log(host, PK_LOG_WARNING,
               "the hiperf report is empty: it holds samples, and no counts or derived events");
    return error;
}

static const pk_exporter calls = {
    .size = sizeof calls,
    .flags = PK_EXPORTER_BINARY | PK_EXPORTER_NO_ITEMS | PK_EXPORTER_REPLAY,
    .default_output = "perf.proto",
    .suffix = ".proto",
    .report = write_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "hiperf",
    .summary = "hiperf's protobuf report, sample by sample",
    .exporter = &calls,
};
