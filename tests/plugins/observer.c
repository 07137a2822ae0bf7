/*
 * An exporter for tests. It prints "sample TIME EVENT WEIGHT LEAF" for each replayed sample, and
 * with -DSNAPSHOTS, "snapshot TOTAL FIRST-ITEM" after each batch of records.
 */
#include <profkit/plugin.h>

struct replaying {
    FILE *out;
    const pk_report *report;
};

static pk_error *print_samples(void *context, pk_array samples)
{
    const struct replaying *replaying = context;
    const pk_report *report = replaying->report;
    for (uint32_t i = 0; i < samples.count; i++) {
        const pk_replayed_sample *sample = PK_ROW(pk_replayed_sample, samples, i);
        const pk_frame *leaf =
            pk_report_frame(report, pk_report_node(report, sample->stack)->frame);
        fprintf(replaying->out, "sample %llu %s %llu %s\n", (unsigned long long)sample->time,
                pk_report_event(report, sample->event)->name, (unsigned long long)sample->weight,
                pk_report_function(report, pk_frame_line(report, leaf, 0)->function)->name);
    }
    return NULL;
}

static pk_error *export_report(void *self, const pk_report *report)
{
    const pk_host *host = self;
    return host->replay(host, print_samples,
                        &(struct replaying){host->output(host)->stream, report});
}

#ifdef SNAPSHOTS
static pk_error *take_snapshot(void *self, pk_array batch)
{
    (void)batch;
    const pk_host *host = self;
    const pk_report *report;
    pk_error *error = host->snapshot(host, &report);
    if (!error && report->items.count)
        fprintf(host->output(host)->stream, "snapshot %llu %s\n",
                (unsigned long long)pk_report_event(report, 0)->total,
                PK_ROW(pk_item, report->items, 0)->func);
    return error;
}
#endif

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
#ifdef SNAPSHOTS
    .flags = PK_EXPORTER_REPLAY | PK_EXPORTER_DEFINITIONS_ONLY,
    .records = take_snapshot,
#else
    .flags = PK_EXPORTER_REPLAY,
#endif
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "observer",
    .summary = "Prints replayed samples and snapshots",
    .exporter = &EXPORTER,
};
