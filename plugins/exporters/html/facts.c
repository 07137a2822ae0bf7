#include "facts.h"

#include "export/events.h"

#include <inttypes.h>
#include <profkit/host.h>

#define COUNTER_ROWS_LIMIT 20000

typedef struct named_flag {
    const char *name;
    uint32_t flag;
} named_flag;

static const named_flag event_flags[] = {
    {"sampled", PK_EVENT_SAMPLED},     {"counted", PK_EVENT_COUNTED},
    {"simulated", PK_EVENT_SIMULATED}, {"approximate", PK_EVENT_APPROXIMATE},
    {"derived", PK_EVENT_DERIVED},     {"userOnly", PK_EVENT_USER_ONLY},
    {"exact", PK_EVENT_EXACT},         {"listed", PK_EVENT_LISTED},
    {"traced", PK_EVENT_TRACED},
};

static const named_flag view_flags[] = {
    {"children", PK_VIEW_CHILDREN},
    {"relative", PK_VIEW_RELATIVE},
    {"combined", PK_VIEW_COMBINED},
    {"diffShares", PK_VIEW_DIFF_SHARES},
};

static void add_flags(cJSON *object, uint32_t flags, pk_array names)
{
    PK_EACH_ROW (named_flag, named, names)
        cJSON_AddBoolToObject(object, named->name, (flags & named->flag) != 0);
}

/* As a text, because JavaScript's numbers end at 53 bits. */
static void add_exact(cJSON *object, const char *key, uint64_t number)
{
    PK_AUTO_FREE char *digits = pk_format("%" PRIu64, number);
    cJSON_AddStringToObject(object, key, digits);
}

static void add_index(cJSON *object, const char *key, uint32_t index)
{
    cJSON_AddNumberToObject(object, key, index == PK_NONE ? -1.0 : index);
}

static void add_status(cJSON *object, uint32_t status)
{
    static const char *const names[] = {
        [PK_MEASURED] = "measured",
        [PK_NOT_SUPPORTED] = "not supported",
        [PK_NOT_COUNTED] = "not counted",
        [PK_FEW_SAMPLES] = "few samples",
    };
    json_add_text(object, "status", names[status < PK_COUNT_OF(names) ? status : PK_NOT_COUNTED]);
}

static void add_side(cJSON *object, uint32_t side)
{
    json_add_text(object, "side",
                  side == PK_SIDE_BEFORE  ? "before"
                  : side == PK_SIDE_AFTER ? "after"
                                          : NULL);
}

static void describe_source(cJSON *row, const pk_source *source)
{
    json_add_text(row, "name", source->name);
    add_side(row, source->side);
    cJSON_AddNumberToObject(row, "duration", (double)source->duration);
    cJSON *command = cJSON_AddArrayToObject(row, "command");
    for (uint32_t i = 0; i < source->command.count; i++)
        cJSON_AddItemToArray(command, json_text(pk_array_text(source->command, i)));
    cJSON *properties = cJSON_AddArrayToObject(row, "properties");
    PK_EACH_ROW (pk_property, property, source->properties) {
        cJSON *pair = json_add_row(properties);
        json_add_text(pair, "key", property->key);
        json_add_text(pair, "value", property->value);
        cJSON_AddBoolToObject(pair, "label", (property->flags & PK_PROPERTY_LABEL) != 0);
    }
}

/* What one sample weighs, in an event that adds sampled time to an exact one; otherwise 0. */
static double sampled_period(const pk_report *report, uint32_t index)
{
    const pk_event *event = pk_report_event(report, index);
    const pk_event *exact = pk_report_event(report, index ? index - 1 : 0);
    if (!(event->flags & PK_EVENT_EXTENDS_PREVIOUS) || event->samples <= exact->samples ||
        event->total < exact->total)
        return 0;
    return (double)(event->total - exact->total) / (double)(event->samples - exact->samples);
}

static void describe_event(cJSON *row, const pk_event *event, bool shown)
{
    json_add_text(row, "name", event->name);
    json_add_text(row, "unit", event->unit);
    json_add_text(row, "source", event->source);
    json_add_text(row, "description", event->description);
    cJSON_AddNumberToObject(row, "scale", event->scale ? event->scale : 1);
    cJSON_AddBoolToObject(row, "shown", shown);
    add_flags(row, event->flags, (pk_array)PK_ARRAY(event_flags));
    add_side(row, event->side);
    add_status(row, event->status);
    add_exact(row, "total", event->total);
    cJSON_AddNumberToObject(row, "base", (double)event->base);
    cJSON_AddNumberToObject(row, "samples", (double)event->samples);
    cJSON_AddNumberToObject(row, "lost", (double)event->lost);
    cJSON_AddNumberToObject(row, "truncated", (double)event->truncated);
    cJSON_AddNumberToObject(row, "unnamed", (double)event->unnamed);
    cJSON_AddNumberToObject(row, "joined", (double)event->joined);
    cJSON_AddNumberToObject(row, "throttled", (double)event->throttled);
}

static void describe_metric(cJSON *row, const pk_metric *metric)
{
    json_add_text(row, "name", metric->name);
    json_add_text(row, "unit", metric->unit);
    json_add_text(row, "description", metric->description);
    add_index(row, "numerator", metric->numerator);
    add_index(row, "denominator", metric->denominator);
    cJSON_AddNumberToObject(row, "scale", metric->scale);
    cJSON_AddBoolToObject(row, "column", (metric->flags & PK_METRIC_COLUMN) != 0);
}

static void describe_counters(cJSON *row, const pk_counter_row *counters)
{
    cJSON_AddNumberToObject(row, "pid", counters->pid);
    cJSON_AddNumberToObject(row, "tid", counters->tid);
    cJSON_AddNumberToObject(row, "cpu", counters->cpu);
    json_add_text(row, "comm", counters->comm);
    cJSON_AddBoolToObject(row, "interval", (counters->flags & PK_COUNT_INTERVAL) != 0);
    cJSON_AddNumberToObject(row, "begin", (double)counters->begin);
    cJSON_AddNumberToObject(row, "end", (double)counters->end);
    cJSON *counts = cJSON_AddArrayToObject(row, "counts");
    PK_EACH_ROW (pk_count, count, counters->counts) {
        cJSON *cell = json_add_row(counts);
        add_exact(cell, "value", count->value);
        add_status(cell, count->status);
        cJSON_AddNumberToObject(cell, "spread", count->spread);
        cJSON_AddNumberToObject(
            cell, "running", count->enabled ? (double)count->running / (double)count->enabled : 1);
    }
    cJSON *metrics = cJSON_AddArrayToObject(row, "metrics");
    PK_EACH_ROW (pk_ratio, ratio, counters->metrics) {
        cJSON *cell = json_add_row(metrics);
        cJSON_AddNumberToObject(cell, "value", ratio->value);
        add_status(cell, ratio->status);
    }
}

void facts_export(const selection *chosen, payload *out)
{
    const pk_report *report = chosen->report;
    cJSON *document = out->document;
    add_flags(cJSON_AddObjectToObject(document, "view"), report->view->flags,
              (pk_array)PK_ARRAY(view_flags));
    add_index(document, "mainEvent", report->main_event);
    cJSON_AddNumberToObject(document, "runs", report->runs);
    cJSON_AddNumberToObject(document, "enoughSamples", PK_ENOUGH_SAMPLES);

    cJSON *sources = cJSON_AddArrayToObject(document, "sources");
    PK_EACH_ROW (pk_source, source, report->sources)
        describe_source(json_add_row(sources), source);

    cJSON *notes = cJSON_AddArrayToObject(document, "notes");
    PK_EACH_ROW (pk_note, note, report->notes) {
        cJSON *row = json_add_row(notes);
        json_add_text(row, "text", note->text);
        cJSON_AddBoolToObject(row, "warning", note->level <= PK_LOG_WARNING);
    }

    cJSON *events = cJSON_AddArrayToObject(document, "events");
    for (uint32_t i = 0; i < report->events.count; i++) {
        cJSON *row = json_add_row(events);
        describe_event(row, pk_report_event(report, i), chosen->shown[i]);
        cJSON_AddNumberToObject(row, "period", sampled_period(report, i));
        cJSON_AddBoolToObject(row, "stackless", export_lacks_stacks(report, i));
    }

    cJSON *metrics = cJSON_AddArrayToObject(document, "metrics");
    PK_EACH_ROW (pk_metric, metric, report->metrics)
        describe_metric(json_add_row(metrics), metric);

    cJSON *counters = cJSON_AddArrayToObject(document, "counters");
    uint32_t kept = PK_MIN(report->counters.count, COUNTER_ROWS_LIMIT);
    for (uint32_t i = 0; i < kept; i++)
        describe_counters(json_add_row(counters), PK_ROW(pk_counter_row, report->counters, i));
    cJSON_AddNumberToObject(document, "foldedCounters", report->counters.count - kept);

    cJSON *comparisons = cJSON_AddArrayToObject(document, "comparisons");
    PK_EACH_ROW (pk_comparison, comparison, report->comparisons) {
        cJSON *row = json_add_row(comparisons);
        add_index(row, "before", comparison->before);
        add_index(row, "after", comparison->after);
        cJSON_AddNumberToObject(row, "sigmas", comparison->sigmas);
    }
}
