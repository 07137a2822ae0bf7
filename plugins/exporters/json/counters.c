#include "sections.h"

static void write_metrics(struct writer *writer)
{
    const pk_report *report = writer->report;
    const pk_counter_row *total = report->counters.count ? report->counters.rows : NULL;
    begin_rows(writer, "metrics");
    for (uint32_t i = 0; i < report->metrics.count; i++) {
        const pk_metric *metric = PK_ROW(pk_metric, report->metrics, i);
        cJSON *object = cJSON_CreateObject();
        put_text(writer, object, "name", metric->name);
        put(object, "unit", json_text(writer, metric->unit));
        put(object, "value",
            total ? json_ratio(PK_ROW(pk_ratio, total->metrics, i)) : cJSON_CreateNull());
        put_text(writer, object, "description", metric->description);
        write_row(writer, object);
    }
    end_rows(writer);
}

static void put_counts(const pk_report *report, cJSON *object, const pk_counter_row *row)
{
    cJSON *values = cJSON_AddArrayToObject(object, "values");
    cJSON *raw = cJSON_AddArrayToObject(object, "raw");
    cJSON *enabled = cJSON_AddArrayToObject(object, "enabled_ns");
    cJSON *running = cJSON_AddArrayToObject(object, "running_ns");
    cJSON *spread = report->runs > 1 ? cJSON_AddArrayToObject(object, "spread") : NULL;
    PK_EACH_ROW (uint32_t, event, report->shown_events) {
        const pk_count *count = PK_ROW(pk_count, row->counts, *event);
        bool measured = count->status == PK_MEASURED;
        cJSON_AddItemToArray(values, measured ? json_integer(count->value) : cJSON_CreateNull());
        cJSON_AddItemToArray(raw, measured ? json_integer(count->raw) : cJSON_CreateNull());
        cJSON_AddItemToArray(enabled, json_integer(count->enabled));
        cJSON_AddItemToArray(running, json_integer(count->running));
        if (spread)
            cJSON_AddItemToArray(spread,
                                 measured ? cJSON_CreateNumber(count->spread) : cJSON_CreateNull());
    }
}

void write_counters(struct writer *writer)
{
    const pk_report *report = writer->report;
    write_metrics(writer);
    begin_rows(writer, "counters");
    PK_EACH_ROW (pk_counter_row, row, report->counters) {
        cJSON *object = cJSON_CreateObject();
        put(object, "interval", cJSON_CreateBool(row->flags & PK_COUNT_INTERVAL));
        put(object, "begin_ns", json_integer(row->begin));
        put(object, "end_ns", json_integer(row->end));
        put(object, "comm", json_text(writer, row->comm));
        put(object, "pid", json_id(row->pid));
        put(object, "tid", json_id(row->tid));
        put(object, "cpu", json_id(row->cpu));
        put_counts(report, object, row);
        cJSON *metrics = cJSON_AddArrayToObject(object, "metrics");
        PK_EACH_ROW (pk_ratio, ratio, row->metrics)
            cJSON_AddItemToArray(metrics, json_ratio(ratio));
        write_row(writer, object);
    }
    end_rows(writer);
}
