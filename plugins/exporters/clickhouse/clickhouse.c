/* Exporter `clickhouse`: one recording as the rows that `profkit push` sends. */
#include "writer.h"

/* Events are merged across recordings as the host merges them across sources. */
static uint64_t event_id(pk_bytes *row, const pk_event *event)
{
    pk_put_text(row, event->name);
    pk_put_text(row, event->unit);
    pk_put_real(row, event->scale);
    pk_put_number(row, event->flags & PK_EVENT_SIMULATED);
    return take_hash(row);
}

static void write_sample(struct writer *self, enum pk_fleet_kind kind, uint64_t stack,
                         pk_weight sample)
{
    const pk_thread *thread = pk_report_thread(self->report, sample.thread);
    bool is_absent = thread->flags & PK_THREAD_ABSENT;
    pk_bytes *row = &self->row;
    struct event_sums *event = &self->events[sample.event];
    pk_put_number(row, event->id);
    pk_put_number(row, kind);
    pk_put_text(row, is_absent ? "" : thread->process);
    pk_put_text(row, is_absent ? "" : thread->comm);
    pk_put_length(row, thread->labels.count);
    PK_EACH_ROW (pk_label, label, thread->labels) {
        PK_AUTO_FREE char *text = pk_format("%s=%s", label->key, label->value);
        pk_put_text(row, text);
    }
    pk_put_number(row, stack);
    pk_put_number(row, sample.samples);
    pk_put_number(row, sample.weight);
    write_row(self, PK_TABLE_SAMPLES);
    if (kind == PK_KIND_STACK) {
        event->samples += sample.samples;
        event->weight += sample.weight;
    } else {
        event->edge_checksum += sample.samples + sample.weight;
    }
}

static void write_edges(struct writer *self, enum pk_fleet_kind kind, pk_array edges)
{
    PK_EACH_ROW (pk_edge, edge, edges)
        write_sample(self, kind, write_edge(self, edge),
                     (pk_weight){.thread = edge->thread,
                                 .event = edge->event,
                                 .samples = edge->count,
                                 .weight = edge->mispredicted});
}

static pk_error *write_report(void *instance, const pk_report *report)
{
    struct writer *self = instance;
    self->report = report;
    self->events = pk_allocate(report->events.count, sizeof *self->events);
    self->id_of_frame = pk_allocate(report->frames.count, sizeof *self->id_of_frame);
    self->id_of_stack = pk_allocate(report->nodes.count, sizeof *self->id_of_stack);
    pk_error *error = write_start(self);
    if (error)
        return error;
    for (uint32_t i = 0; i < report->events.count; i++)
        self->events[i].id = event_id(&self->row, pk_report_event(report, i));
    PK_EACH_ROW (pk_weight, weight, report->weights)
        write_sample(self, PK_KIND_STACK, write_stack(self, weight->stack), *weight);
    write_edges(self, PK_KIND_BRANCH, report->branches);
    write_edges(self, PK_KIND_RANGE, report->ranges);
    write_recording(self);
    return NULL;
}

static void keep_metric(struct writer *self, const pk_metric_record *metric)
{
    pk_metric_record *own = pk_push(&self->metrics, *metric);
    const char **texts[] = {&own->name, &own->unit, &own->numerator, &own->denominator,
                            &own->description};
    for (size_t i = 0; i < PK_COUNT_OF(texts); i++)
        *texts[i] = pk_intern(&self->texts, *texts[i]);
}

static void add_count(struct writer *self, const pk_count_record *count)
{
    pk_fill(&self->counts, count->event + 1);
    pk_count *sum = &self->counts.rows[count->event];
    sum->value += count->value;
    sum->raw += count->raw;
    sum->enabled += count->enabled;
    sum->running += count->running;
}

/* A report has only the means of counts, and metrics with its own events worked in. */
static pk_error *see_definitions(void *self, pk_array batch)
{
    for (uint32_t i = 0; i < batch.count; i++) {
        const pk_record *record = pk_batch_record(batch, i);
        if (record->kind == PK_RECORD_METRIC)
            keep_metric(self, (const pk_metric_record *)record);
        if (record->kind == PK_RECORD_COUNT && !(record->flags & PK_COUNT_INTERVAL))
            add_count(self, (const pk_count_record *)record);
    }
    return NULL;
}

static pk_error *create(const pk_host *host, void **instance)
{
    PK_EACH_ROW (const char *, label, pk_option_list(host, "add-label"))
        if (**label == '=' || !strchr(*label, '='))
            return pk_fail_usage("add-label", "'%s' is not KEY=VALUE", *label);
    struct writer *self = *instance = PK_NEW(struct writer);
    self->host = host;
    return NULL;
}

static void destroy(void *instance)
{
    struct writer *self = instance;
    pk_vector_clear(&self->metrics);
    pk_vector_clear(&self->counts);
    pk_vector_clear(&self->row);
    pk_pool_clear(&self->texts);
    free(self->events);
    free(self->id_of_frame);
    free(self->id_of_stack);
    free(self);
}

static const pk_option OPTIONS[] = {
    {.name = "add-label",
     .type = PK_OPTION_TEXTS,
     .help = "Give the recording this label too, as KEY=VALUE"},
};

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_BINARY | PK_EXPORTER_NO_ITEMS | PK_EXPORTER_KEYS_ONLY | PK_EXPORTER_EDGES |
             PK_EXPORTER_ALL_FRAMES | PK_EXPORTER_DEFINITIONS_ONLY,
    .records = see_definitions,
    .report = write_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "clickhouse",
    .summary = "For `profkit push`: the rows of one recording, in a form that may change",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .exporter = &EXPORTER,
};
