#include "report/counters.h"

#include <math.h>

struct scope_row {
    struct scope key;
    const char *comm;
    pk_count *counts;
    struct series *series;
};

/* Of one event in one scope, over the sources that have it. */
struct series {
    uint32_t sources;
    uint32_t source; /* the latest + 1 */
    double latest;
    double squares; /* of the earlier ones */
};

typedef PK_TABLE(struct scope_row) scope_table;

static uint32_t event_named(const struct report *report, const char *name)
{
    for (uint32_t i = 0; i < report->shared.events.count; i++)
        if (report->events[i].name == name)
            return i;
    return PK_NONE;
}

static void lend_metrics(struct report *report)
{
    const struct profile *profile = report->profile;
    pk_metric *metrics = report_allocate(report, profile->metrics.count, sizeof *metrics);
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        const struct metric *metric = &profile->metrics.rows[i];
        uint32_t numerator = event_named(report, metric->numerator);
        uint32_t denominator = event_named(report, metric->denominator);
        if (metric->denominator && denominator == PK_NONE)
            numerator = PK_NONE;
        metrics[i] = (pk_metric){
            .name = metric->name,
            .unit = metric->unit,
            .description = metric->description,
            .numerator = numerator,
            .denominator = denominator,
            .flags = metric->flags,
            .scale = metric->scale * (numerator == PK_NONE ? 1 : report->events[numerator].scale) /
                     (denominator == PK_NONE ? 1 : report->events[denominator].scale),
        };
    }
    report->shared.metrics = (pk_array){metrics, profile->metrics.count, sizeof *metrics};
}

static pk_ratio ratio_of_counts(const pk_metric *metric, const pk_count *counts, uint64_t elapsed)
{
    if (metric->numerator == PK_NONE)
        return (pk_ratio){.status = PK_NOT_SUPPORTED};
    pk_count time = {.value = elapsed};
    const pk_count *above = &counts[metric->numerator];
    const pk_count *below = metric->denominator == PK_NONE ? &time : &counts[metric->denominator];
    if (above->status || below->status)
        return (pk_ratio){.status = above->status ? above->status : below->status};
    if (!below->value)
        return (pk_ratio){.status = PK_NOT_COUNTED};
    return (pk_ratio){.value = metric->scale * (double)above->value / (double)below->value};
}

static struct scope_row *row_of(struct report *report, scope_table *scopes,
                                const struct scope *scope)
{
    bool added;
    struct scope_row *row = pk_table_put(scopes, scope, &added);
    if (added) {
        row->counts = report_allocate(report, report->shared.events.count, sizeof *row->counts);
        row->series = report_allocate(report, report->shared.events.count, sizeof *row->series);
    }
    return row;
}

static void add_reading(struct scope_row *row, const struct reading_row *reading)
{
    if (reading->comm && (row->key.pid >= 0 || row->key.tid >= 0))
        row->comm = reading->comm;
    pk_count *count = &row->counts[reading->key.event];
    count->value += reading->count.value;
    count->raw += reading->count.raw;
    count->enabled += reading->count.enabled;
    count->running += reading->count.running;

    struct series *series = &row->series[reading->key.event];
    if (series->source != reading->key.source + 1) {
        series->source = reading->key.source + 1;
        series->sources++;
        series->squares += series->latest * series->latest;
        series->latest = 0;
    }
    series->latest += (double)reading->count.value;
}

static void take_mean(pk_count *count, const struct series *series)
{
    uint32_t runs = series->sources;
    double mean = (double)count->value / runs;
    double squares = series->squares + series->latest * series->latest;
    double variance = (squares - runs * mean * mean) / (runs - 1);
    count->spread = variance > 0 ? sqrt(variance) : 0;
    count->value = (count->value + runs / 2) / runs;
    count->raw = (count->raw + runs / 2) / runs;
    count->enabled /= runs;
    count->running /= runs;
}

static pk_counter_row finish_row(struct report *report, const struct scope_row *row,
                                 uint64_t elapsed)
{
    uint32_t event_count = report->shared.events.count;
    for (uint32_t i = 0; i < event_count; i++) {
        pk_count *count = &row->counts[i];
        if (report->events[i].flags & PK_EVENT_UNSUPPORTED)
            count->status = PK_NOT_SUPPORTED;
        else if (!row->series[i].sources || (count->enabled && !count->running))
            count->status = PK_NOT_COUNTED;
        else if (report->shared.runs > 1 && row->series[i].sources > 1)
            take_mean(count, &row->series[i]);
    }
    const struct scope *scope = &row->key;
    uint64_t end = scope->flags & PK_COUNT_INTERVAL ? scope->end : elapsed;
    pk_array metrics = report->shared.metrics;
    pk_ratio *ratios = report_allocate(report, metrics.count, sizeof *ratios);
    for (uint32_t i = 0; i < metrics.count; i++)
        ratios[i] = ratio_of_counts(PK_ROW(pk_metric, metrics, i), row->counts, end - scope->begin);
    return (pk_counter_row){
        .pid = scope->pid,
        .tid = scope->tid,
        .cpu = scope->cpu,
        .flags = scope->flags,
        .comm = row->comm,
        .begin = scope->begin,
        .end = end,
        .counts = {row->counts, event_count, sizeof *row->counts},
        .metrics = {ratios, metrics.count, sizeof *ratios},
    };
}

static int by_time_and_scope(const void *left, const void *right)
{
    const pk_counter_row *a = left;
    const pk_counter_row *b = right;
    int orders[] = {
        PK_COMPARE(a->flags, b->flags), PK_COMPARE(a->end, b->end), PK_COMPARE(a->pid, b->pid),
        PK_COMPARE(a->tid, b->tid),     PK_COMPARE(a->cpu, b->cpu),
    };
    for (size_t i = 0; i < PK_COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static uint64_t counted_time(const struct report *report)
{
    uint64_t sum = 0;
    PK_EACH (source, &report->profile->sources)
        sum += source->counted_for ? source->counted_for : source->duration;
    return sum / report->shared.runs;
}

static void set_event_statuses(struct report *report)
{
    const pk_counter_row *total = report->shared.counters.rows;
    for (uint32_t i = 0; i < report->shared.events.count; i++) {
        pk_event *event = &report->events[i];
        if (event->flags & PK_EVENT_UNSUPPORTED) {
            event->status = PK_NOT_SUPPORTED;
        } else if (event->flags & PK_EVENT_LISTED) {
            event->status = PK_NOT_COUNTED;
        } else if (event->flags & PK_EVENT_COUNTED && !(event->flags & PK_EVENT_SAMPLED)) {
            event->status = total ? PK_ROW(pk_count, total->counts, i)->status : PK_NOT_COUNTED;
            event->total = total ? PK_ROW(pk_count, total->counts, i)->value : 0;
        }
    }
}

void counters_build(struct report *report)
{
    lend_metrics(report);
    const struct scope everything = {.pid = -1, .tid = -1, .cpu = -1};
    PK_AUTO_TABLE scope_table scopes = {0};
    PK_EACH_ROW (pk_event, event, report->shared.events)
        if (event->flags & PK_EVENT_COUNTED && !(event->flags & PK_EVENT_LISTED))
            row_of(report, &scopes, &everything);
    PK_EACH (reading, &report->profile->readings) {
        const struct scope *scope = &reading->key.scope;
        struct scope_row *total = row_of(report, &scopes, &everything);
        if (!(scope->flags & PK_COUNT_INTERVAL))
            add_reading(total, reading);
        if (memcmp(scope, &everything, sizeof everything) != 0)
            add_reading(row_of(report, &scopes, scope), reading);
    }
    if (scopes.count) {
        pk_counter_row *rows = report_allocate(report, scopes.count, sizeof *rows);
        uint64_t elapsed = counted_time(report);
        for (uint32_t i = 0; i < scopes.count; i++)
            rows[i] = finish_row(report, &scopes.rows[i], elapsed);
        qsort(rows, scopes.count, sizeof *rows, by_time_and_scope);
        report->shared.counters = (pk_array){rows, scopes.count, sizeof *rows};
    }
    set_event_statuses(report);
}
