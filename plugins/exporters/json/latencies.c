#include "sections.h"

#include "export/replay.h"

static cJSON *json_histogram(const pk_latency *row)
{
    cJSON *buckets = cJSON_CreateArray();
    for (uint32_t i = 0; i < row->histogram.count; i++) {
        uint64_t calls = *PK_ROW(uint64_t, row->histogram, i);
        if (!calls)
            continue;
        cJSON *bucket = cJSON_CreateObject();
        put(bucket, "from_ns", json_integer(UINT64_C(1) << i));
        put(bucket, "calls", json_integer(calls));
        cJSON_AddItemToArray(buckets, bucket);
    }
    return buckets;
}

static cJSON *json_call(struct writer *writer, const pk_replayed_sample *sample)
{
    uint64_t length = sample->weight / PK_MAX(sample->samples, 1),
             end = replay_time(writer->report, sample);
    cJSON *call = cJSON_CreateObject(), *stack = cJSON_CreateArray();
    put(call, "start_ns", json_integer(end - PK_MIN(end, length)));
    put(call, "length_ns", json_integer(length));
    for (pk_walk walk = pk_walk_start(writer->report, sample->stack); pk_walk_next(&walk);)
        cJSON_AddItemToArray(stack, json_text(writer, walk.function->name));
    put(call, "stack", stack);
    return call;
}

static cJSON *json_latency(struct writer *writer, const pk_latency *row)
{
    const pk_report *report = writer->report;
    const pk_function *function = pk_report_function(report, row->function);
    cJSON *object = cJSON_CreateObject(), *slowest = cJSON_CreateArray(),
          *failures = cJSON_CreateObject();
    put_text(writer, object, "func", function->name);
    put_text(writer, object, "dso", pk_report_module(report, function->module)->identity.path);
    put(object, "event", json_id(shown_position(report, row->event)));
    put(object, "calls", json_integer(row->calls));
    put(object, "errors", json_integer(row->errors));
    put(object, "total_ns", json_integer(row->total));
    put(object, "p50_ns", json_integer(row->p50));
    put(object, "p90_ns", json_integer(row->p90));
    put(object, "p99_ns", json_integer(row->p99));
    put(object, "max_ns", json_integer(row->max));
    PK_EACH_ROW (pk_failure, failure, row->failures)
        cJSON_AddItemToObject(failures, pk_text_utf8(failure->name, &writer->scratch),
                              json_integer(failure->calls));
    put(object, "errnos", failures);
    put(object, "histogram", json_histogram(row));
    PK_EACH_ROW (pk_replayed_sample, sample, row->slowest)
        cJSON_AddItemToArray(slowest, json_call(writer, sample));
    put(object, "slowest", slowest);
    return object;
}

void write_latencies(struct writer *writer)
{
    bool has_calls = false;
    PK_EACH_ROW (pk_event, event, writer->report->events)
        has_calls |= (event->flags & PK_EVENT_CALLS) != 0;
    if (!has_calls)
        return;
    begin_rows(writer, "latencies");
    PK_EACH_ROW (pk_latency, row, writer->report->latencies)
        write_row(writer, json_latency(writer, row));
    end_rows(writer);
}

void write_levels(struct writer *writer)
{
    if (!writer->report->levels.count)
        return;
    begin_rows(writer, "levels");
    PK_EACH_ROW (pk_level, level, writer->report->levels) {
        cJSON *object = cJSON_CreateObject(), *values = cJSON_CreateArray();
        put_text(writer, object, "name", level->name);
        put_text(writer, object, "unit", level->unit);
        put(object, "step_ns", json_integer(level->step));
        PK_EACH_ROW (uint64_t, value, level->values)
            cJSON_AddItemToArray(values, json_integer(*value));
        put(object, "values", values);
        write_row(writer, object);
    }
    end_rows(writer);
}
