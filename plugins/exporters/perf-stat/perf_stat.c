/* Exporter `perf-stat`: counts in the columns of `perf stat -x`, or the lines of `perf stat -j`. */
#include "rows.h"

#include "base/text.h"

#include <profkit/plugin.h>

struct exporter {
    const pk_host *host;
    struct layout layout;
    struct definitions defined;
    pk_arena texts;
    /* The interval whose counts are arriving. Its metrics need them all. */
    PK_VECTOR(pk_counter_row) interval;
    pk_arena of_interval;
};

static const char *keep(pk_arena *arena, const char *text)
{
    return text ? pk_arena_text(arena, text, strlen(text)) : NULL;
}

static void define_event(struct exporter *self, const pk_event_record *record)
{
    pk_fill(&self->defined.events, record->event + 1);
    self->defined.events.rows[record->event] =
        (pk_event){keep(&self->texts, record->name), keep(&self->texts, record->unit) ?: "count",
                   .scale = record->scale ?: 1, .flags = record->header.flags};
}

static void define_metric(struct exporter *self, const pk_metric_record *record)
{
    PK_EACH (known, &self->defined.metrics)
        if (strcmp(known->name, record->name) == 0)
            return;
    pk_push(&self->defined.metrics,
            (struct metric){keep(&self->texts, record->name), keep(&self->texts, record->numerator),
                            keep(&self->texts, record->denominator), record->scale ?: 1});
}

static void end_interval(struct exporter *self)
{
    rows_write(&self->layout, &self->defined, PK_ARRAY_OF(&self->interval));
    self->interval.count = 0;
    pk_arena_clear(&self->of_interval);
}

static pk_counter_row *row_of(struct exporter *self, const pk_count_record *record)
{
    const pk_record *scope = &record->header;
    PK_EACH (row, &self->interval)
        if (row->pid == scope->pid && row->tid == scope->tid && row->cpu == scope->cpu)
            return row;
    uint32_t events = self->defined.events.count;
    pk_count *counts = pk_arena_allocate(&self->of_interval, events * sizeof *counts);
    for (uint32_t i = 0; i < events; i++)
        counts[i].status = self->defined.events.rows[i].flags & PK_EVENT_UNSUPPORTED
                               ? PK_NOT_SUPPORTED
                               : PK_NOT_COUNTED;
    return pk_push(&self->interval,
                   (pk_counter_row){scope->pid, scope->tid, scope->cpu, PK_COUNT_INTERVAL,
                                    keep(&self->of_interval, record->comm), record->begin,
                                    record->end, .counts = {counts, events, sizeof *counts}});
}

static void add_to_interval(struct exporter *self, const pk_count_record *record)
{
    self->layout.has_times = true;
    if (self->interval.count && self->interval.rows[0].end != record->end)
        end_interval(self);
    pk_array counts = row_of(self, record)->counts;
    if (record->event >= counts.count)
        return;
    pk_count *count = (pk_count *)counts.rows + record->event;
    count->value += record->value;
    count->enabled += record->enabled;
    count->running += record->running;
    if (count->status != PK_NOT_SUPPORTED)
        count->status = count->enabled && !count->running ? PK_NOT_COUNTED : PK_MEASURED;
}

static pk_error *take_records(void *self, pk_array batch)
{
    for (uint32_t i = 0; i < batch.count; i++) {
        const pk_record *record = pk_batch_record(batch, i);
        if (record->kind == PK_RECORD_EVENT)
            define_event(self, (const pk_event_record *)record);
        else if (record->kind == PK_RECORD_METRIC)
            define_metric(self, (const pk_metric_record *)record);
        else if (record->kind == PK_RECORD_COUNT && record->flags & PK_COUNT_INTERVAL)
            add_to_interval(self, (const pk_count_record *)record);
    }
    if (!batch.count)
        end_interval(self);
    return NULL;
}

static pk_error *export_report(void *instance, const pk_report *report)
{
    struct exporter *self = instance;
    if (!report->counters.count || report->comparisons.count)
        return pk_fail("this format holds the counts of one run, as `profkit stat` takes them; "
                       "-f json holds anything");
    end_interval(self);
    if (self->layout.has_times && !pk_option_integer(self->host, "summary"))
        return NULL;
    PK_AUTO_VECTOR PK_VECTOR(pk_counter_row) rows = {0};
    PK_EACH_ROW (pk_counter_row, row, report->counters)
        if (!(row->flags & PK_COUNT_INTERVAL))
            pk_push(&rows, *row);
    /* The first is the total, which perf leaves out if it has parts. */
    uint32_t first = rows.count > 1;
    self->layout.runs = report->runs;
    rows_write(&self->layout, &self->defined,
               (pk_array){rows.rows + first, rows.count - first, sizeof *rows.rows});
    return NULL;
}

static pk_error *begin(void *instance)
{
    struct exporter *self = instance;
    const pk_output *output = self->host->output(self->host);
    const char *separator = pk_option_text(self->host, "separator");
    self->layout.stream = output->stream;
    if (!pk_option_integer(self->host, "json"))
        self->layout.separator = strcmp(separator, "\\t") == 0 ? "\t" : separator;
    /* Scripts skip these two lines, which perf writes to a file. */
    if (output->flags & PK_OUTPUT_SEEKABLE && self->layout.separator)
        fprintf(output->stream, "# started on %s\n\n", pk_utc_text(time(NULL)).text);
    return NULL;
}

static pk_error *create(const pk_host *host, void **instance)
{
    struct exporter *self = *instance = PK_NEW(struct exporter);
    self->host = host;
    return NULL;
}

static void destroy(void *instance)
{
    struct exporter *self = instance;
    pk_vector_clear(&self->defined.events);
    pk_vector_clear(&self->defined.metrics);
    pk_vector_clear(&self->interval);
    pk_arena_clear(&self->texts);
    pk_arena_clear(&self->of_interval);
    free(self);
}

/* clang-format off */
static const pk_option OPTIONS[] = {
    {.name = "separator", .type = PK_OPTION_TEXT, .default_value = ",",
     .help = "What stands between columns"},
    {.name = "json", .type = PK_OPTION_BOOL, .help = "Write each line as a JSON object"},
    {.name = "summary", .type = PK_OPTION_BOOL, .help = "After intervals, write the totals too"},
};
/* clang-format on */

static const pk_exporter EXPORTER = {
    .size = sizeof(pk_exporter),
    .flags = PK_EXPORTER_NO_ITEMS | PK_EXPORTER_DEFINITIONS_ONLY | PK_EXPORTER_MAY_BE_CUT,
    .suffix = ".csv",
    .begin = begin,
    .records = take_records,
    .report = export_report,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_EXPORTER,
    .name = "perf-stat",
    .summary = "Counts as CSV or JSON lines, in the layouts of perf stat",
    .options = PK_ARRAY(OPTIONS),
    .create = create,
    .destroy = destroy,
    .exporter = &EXPORTER,
};
