#include "latencies.h"

#include "export/replay.h"

enum {
    FRAMES_KEPT = 12 /* of a slow call's stack */
};

static cJSON *json_function(label_set *labels, uint32_t function)
{
    return cJSON_CreateNumber(label_function(labels_find(labels, function)));
}

static void add_numbers(cJSON *object, const char *key, pk_array numbers)
{
    cJSON *list = cJSON_AddArrayToObject(object, key);
    PK_EACH_ROW (uint64_t, number, numbers)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)*number));
}

static void add_call(cJSON *list, label_set *labels, const pk_replayed_sample *call)
{
    const pk_report *report = labels->report;
    cJSON *row = json_add_row(list), *callers = cJSON_AddArrayToObject(row, "callers");
    cJSON_AddNumberToObject(row, "end", (double)replay_time(report, call));
    cJSON_AddNumberToObject(row, "length", (double)call->weight / (double)PK_MAX(call->samples, 1));
    pk_walk walk = pk_walk_start(report, pk_report_node(report, call->stack)->parent);
    for (int i = 0; i < FRAMES_KEPT && pk_walk_next(&walk); i++)
        cJSON_AddItemToArray(callers, json_function(labels, walk.line->function));
}

void latencies_export(label_set *labels, payload *out)
{
    cJSON *list = cJSON_AddArrayToObject(out->document, "latencies");
    PK_EACH_ROW (pk_latency, latency, labels->report->latencies) {
        cJSON *row = json_add_row(list);
        cJSON_AddItemToObject(row, "fn", json_function(labels, latency->function));
        const struct {
            const char *key;
            uint64_t value;
        } figures[] = {{"event", latency->event},   {"calls", latency->calls},
                       {"errors", latency->errors}, {"total", latency->total},
                       {"p50", latency->p50},       {"p90", latency->p90},
                       {"p99", latency->p99},       {"max", latency->max}};
        for (size_t i = 0; i < PK_COUNT_OF(figures); i++)
            cJSON_AddNumberToObject(row, figures[i].key, (double)figures[i].value);
        add_numbers(row, "histogram", latency->histogram);
        cJSON *failures = cJSON_AddArrayToObject(row, "failures");
        PK_EACH_ROW (pk_failure, failure, latency->failures) {
            cJSON *added = json_add_row(failures);
            json_add_text(added, "name", failure->name);
            cJSON_AddNumberToObject(added, "calls", (double)failure->calls);
        }
        cJSON *slowest = cJSON_AddArrayToObject(row, "slowest");
        PK_EACH_ROW (pk_replayed_sample, call, latency->slowest)
            add_call(slowest, labels, call);
    }
}

void levels_export(const pk_report *report, payload *out)
{
    cJSON *list = cJSON_AddArrayToObject(out->document, "levels");
    PK_EACH_ROW (pk_level, level, report->levels) {
        cJSON *row = json_add_row(list);
        json_add_text(row, "name", level->name);
        json_add_text(row, "unit", level->unit);
        cJSON_AddNumberToObject(row, "step", (double)level->step);
        add_numbers(row, "values", level->values);
    }
}
