#include "sections.h"

/* Parsers limit nesting: serde_json to 128 levels, of which a call takes two. */
enum {
    DEEPEST_CALL = 60
};

static cJSON *json_key(struct writer *writer, const pk_item *item, uint32_t key)
{
    switch (key) {
    case PK_KEY_COMM:
        return json_text(writer, item->comm);
    case PK_KEY_PID:
        return json_id(item->pid);
    case PK_KEY_TID:
        return json_id(item->tid);
    case PK_KEY_CPU:
        return json_id(item->cpu);
    case PK_KEY_DSO:
        return json_text(writer, item->dso);
    case PK_KEY_FUNC:
        return json_text(writer, item->func);
    case PK_KEY_ADDR:
        return item->flags & PK_ITEM_NO_ADDRESS ? cJSON_CreateNull() : json_address(item->addr);
    case PK_KEY_LABELS:
        return json_labels(writer, item->labels);
    case PK_KEY_TIME:
        return json_integer(item->time);
    case PK_KEY_SRCLINE: {
        PK_AUTO_FREE char *place = item->file ? pk_format("%s:%u", item->file, item->line) : NULL;
        return json_text(writer, place);
    }
    case PK_KEY_FROM_DSO:
        return json_text(writer, item->from_dso);
    case PK_KEY_FROM_FUNC:
        return json_text(writer, item->from_func);
    default:
        return cJSON_CreateNull();
    }
}

void put_cells(const pk_report *report, cJSON *object, const pk_cell *cells)
{
    cJSON *samples = cJSON_AddArrayToObject(object, "samples");
    cJSON *self = cJSON_AddArrayToObject(object, "self");
    cJSON *inclusive = cJSON_AddArrayToObject(object, "inclusive");
    PK_EACH_ROW (uint32_t, index, report->shown_events) {
        const pk_event *event = pk_report_event(report, *index);
        const pk_cell *cell = cells ? &cells[*index] : &(pk_cell){0};
        bool measured = event->flags & PK_EVENT_SAMPLED && event->status == PK_MEASURED;
        cJSON_AddItemToArray(samples, measured ? json_integer(cell->samples) : cJSON_CreateNull());
        cJSON_AddItemToArray(self, measured ? json_integer(cell->self) : cJSON_CreateNull());
        cJSON_AddItemToArray(inclusive,
                             measured ? json_integer(cell->inclusive) : cJSON_CreateNull());
    }
}

static void put_bounds(cJSON *object, const pk_function *function)
{
    bool known = function->length > 0;
    put(object, "start", known ? json_address(function->start) : cJSON_CreateNull());
    put(object, "end",
        known ? json_address(function->start + function->length) : cJSON_CreateNull());
    put(object, "length", known ? json_integer(function->length) : cJSON_CreateNull());
}

static void put_metrics(cJSON *object, const pk_item *item)
{
    cJSON *values = cJSON_AddArrayToObject(object, "metrics");
    cJSON *few = cJSON_AddArrayToObject(object, "few_samples");
    PK_EACH_ROW (pk_ratio, ratio, item->metrics) {
        cJSON_AddItemToArray(values, json_ratio(ratio));
        cJSON_AddItemToArray(few, cJSON_CreateBool(ratio->status == PK_FEW_SAMPLES));
    }
}

static cJSON *json_change(struct writer *writer, const pk_change *change)
{
    cJSON *object = cJSON_CreateObject();
    put(object, "before", json_number(change->before));
    put(object, "after", json_number(change->after));
    put(object, "change", json_number(change->after - change->before));
    put(object, "margin", json_number(change->margin));
    put(object, "noise", cJSON_CreateBool(change->flags & PK_CHANGE_NOISE));
    put(object, "only",
        json_text(writer, change->flags & PK_CHANGE_ONLY_BEFORE  ? "before"
                          : change->flags & PK_CHANGE_ONLY_AFTER ? "after"
                                                                 : NULL));
    return object;
}

static cJSON *json_calls(struct writer *writer, uint32_t first, const char *key, int depth)
{
    const pk_report *report = writer->report;
    cJSON *array = cJSON_CreateArray();
    for (uint32_t index = first; index != PK_NONE;) {
        const pk_call *call = PK_ROW(pk_call, report->calls, index);
        cJSON *object = cJSON_CreateObject();
        put_text(writer, object, "func", pk_report_function(report, call->function)->name);
        cJSON *weights = cJSON_AddArrayToObject(object, "weight");
        PK_EACH_ROW (uint32_t, event, report->shown_events)
            cJSON_AddItemToArray(weights, json_integer(*PK_ROW(uint64_t, call->weights, *event)));
        bool cut = depth == DEEPEST_CALL && call->first_child != PK_NONE;
        put(object, key, json_calls(writer, cut ? PK_NONE : call->first_child, key, depth + 1));
        if (cut)
            put(object, "cut", cJSON_CreateTrue());
        cJSON_AddItemToArray(array, object);
        index = call->next_sibling;
    }
    return array;
}

static cJSON *json_item(struct writer *writer, const pk_item *item)
{
    const pk_report *report = writer->report;
    cJSON *object = cJSON_CreateObject();
    PK_EACH_ROW (pk_sort_key, key, report->view->keys)
        put(object, key->key == PK_KEY_TIME ? "time_ns" : key->name,
            json_key(writer, item, key->key));
    put_cells(report, object, item->cells.rows);
    if (item->function != PK_NONE)
        put(object, "own",
            cJSON_CreateBool(pk_report_function(report, item->function)->flags & PK_FUNCTION_OWN));
    if (item->flags & PK_ITEM_INLINED)
        put(object, "inlined", cJSON_CreateTrue());
    if (report->view->flags & PK_VIEW_BOUNDS && item->function != PK_NONE)
        put_bounds(object, pk_report_function(report, item->function));
    if (item->metrics.count)
        put_metrics(object, item);
    cJSON *changes = item->changes.count ? cJSON_AddArrayToObject(object, "changes") : NULL;
    PK_EACH_ROW (pk_change, change, item->changes)
        cJSON_AddItemToArray(changes, json_change(writer, change));
    if (report->view->flags & PK_VIEW_CALL_STACK) {
        put(object, "callers", json_calls(writer, item->callers, "callers", 1));
        put(object, "callees", json_calls(writer, item->callees, "callees", 1));
    }
    return object;
}

static void write_comparisons(struct writer *writer)
{
    const pk_report *report = writer->report;
    begin_rows(writer, "comparisons");
    PK_EACH_ROW (pk_comparison, comparison, report->comparisons) {
        const pk_event *event = pk_report_event(report, comparison->before);
        cJSON *object = cJSON_CreateObject();
        put_text(writer, object, "event", event->name);
        put_text(writer, object, "unit",
                 report->view->flags & PK_VIEW_DIFF_SHARES ? "%" : event->unit);
        put(object, "before", json_id(shown_position(report, comparison->before)));
        put(object, "after", json_id(shown_position(report, comparison->after)));
        put(object, "total", json_change(writer, &comparison->total));
        write_row(writer, object);
    }
    end_rows(writer);
}

static cJSON *json_function(struct writer *writer, uint32_t function)
{
    return json_text(
        writer, function == PK_NONE ? NULL : pk_report_function(writer->report, function)->name);
}

static void write_causes(struct writer *writer)
{
    const pk_report *report = writer->report;
    begin_rows(writer, "causes");
    PK_EACH_ROW (pk_cause, cause, report->causes) {
        cJSON *object = cJSON_CreateObject();
        put(object, "comparison", json_integer(cause->comparison));
        put(object, "func", json_function(writer, cause->function));
        put_text(
            writer, object, "dso",
            pk_report_module(report, pk_report_function(report, cause->function)->module)->name);
        put(object, "change", json_change(writer, &cause->change));
        put(object, "share", json_number(cause->share));
        put(object, "even", cJSON_CreateBool(cause->flags & PK_CAUSE_EVEN));
        cJSON *parts = cJSON_AddArrayToObject(object, "parts");
        PK_EACH_ROW (pk_cause_part, part, cause->parts) {
            cJSON *row = cJSON_CreateObject();
            put(row, "func", json_function(writer, part->function));
            put(row, "change", json_change(writer, &part->change));
            cJSON_AddItemToArray(parts, row);
        }
        cJSON *callers = cJSON_AddArrayToObject(object, "callers");
        PK_EACH_ROW (uint32_t, caller, cause->callers)
            cJSON_AddItemToArray(callers, json_function(writer, *caller));
        write_row(writer, object);
    }
    end_rows(writer);
}

void write_items(struct writer *writer)
{
    if (writer->report->comparisons.count) {
        write_comparisons(writer);
        write_causes(writer);
    }
    begin_rows(writer, "items");
    PK_EACH_ROW (pk_item, item, writer->report->items)
        write_row(writer, json_item(writer, item));
    end_rows(writer);
}
