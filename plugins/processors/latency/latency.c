/* Processor `latency`: the percentiles, errors and slowest calls of each function in a view. */
#include "distribution.h"

#include <profkit/plugin.h>

struct latency {
    const pk_host *host;
    bool has_calls;
};

struct tally {
    const pk_report *report;
    /* Names and paths are interned. A function that was compiled twice has one row. */
    PK_TABLE(struct row {
        struct {
            const char *name;
            uint32_t module;
            uint32_t event;
        } key;
        uint32_t function;
        distribution lengths;
    }) functions;
};

static const char *failure_of(const pk_thread *thread)
{
    PK_EACH_ROW (pk_label, label, thread->labels)
        if (strcmp(label->key, "errno") == 0)
            return label->value;
    return NULL;
}

static pk_error *add_calls(void *context, pk_array samples)
{
    struct tally *tally = context;
    const pk_report *report = tally->report;
    PK_EACH_ROW (pk_replayed_sample, sample, samples) {
        if (!(pk_report_event(report, sample->event)->flags & PK_EVENT_CALLS))
            continue;
        const pk_frame *leaf =
            pk_report_frame(report, pk_report_node(report, sample->stack)->frame);
        uint32_t index = pk_frame_line(report, leaf, leaf->line_count - 1)->function;
        const pk_function *function = pk_report_function(report, index);
        struct row wanted = {.key = {function->name, function->module, sample->event}};
        struct row *row = pk_table_put(&tally->functions, &wanted.key, NULL);
        row->function = index;
        distribution_add(&row->lengths, sample,
                         failure_of(pk_report_thread(report, sample->thread)));
    }
    return NULL;
}

static int largest_first(const void *first, const void *second)
{
    const pk_latency *a = first, *b = second;
    return PK_COMPARE(a->event, b->event) ?: PK_COMPARE(b->total, a->total) ?: PK_COMPARE(a->function, b->function);
}

static pk_error *add_latencies(void *instance, const pk_draft *draft)
{
    const struct latency *self = instance;
    bool is_read = !(draft->exporter_flags & PK_EXPORTER_NO_ITEMS) ||
                   draft->exporter_flags & PK_EXPORTER_LATENCIES;
    if (!self->has_calls || !is_read || draft->flags & PK_DRAFT_SNAPSHOT)
        return NULL;
    struct tally tally = {.report = draft->report};
    pk_error *error = self->host->replay(self->host, add_calls, &tally);
    pk_latency *rows = draft->allocate(draft, tally.functions.count * sizeof *rows);
    for (uint32_t i = 0; i < tally.functions.count; i++) {
        struct row *row = &tally.functions.rows[i];
        rows[i] = (pk_latency){row->key.event, .function = row->function};
        distribution_finish(&row->lengths, draft, &rows[i]);
    }
    pk_sort_(rows, tally.functions.count, sizeof *rows, largest_first);
    draft->report->latencies = (pk_array){rows, tally.functions.count, sizeof *rows};
    pk_table_clear(&tally.functions);
    return error;
}

static pk_error *see_record(void *instance, pk_record *record, uint32_t *drop)
{
    struct latency *self = instance;
    (void)drop;
    if (record->kind == PK_RECORD_EVENT && record->flags & PK_EVENT_CALLS) {
        self->has_calls = true;
        self->host->want_samples(self->host, PK_SAMPLES_REPLAYED);
    }
    return NULL;
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct latency *self = *instance = PK_NEW(struct latency);
    self->host = host;
    return NULL;
}

static const pk_processor PROCESSOR = {
    .size = sizeof(pk_processor),
    .flags = PK_PROCESSOR_DEFAULT | PK_PROCESSOR_ASKS_FOR_SAMPLES,
    .record = see_record,
    .report = add_latencies,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_PROCESSOR,
    .priority = 600,
    .name = "latency",
    .summary = "Works out percentiles, errors and the slowest calls of what was traced",
    .create = create,
    .destroy = free,
    .processor = &PROCESSOR,
};
