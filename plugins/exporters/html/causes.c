#include "causes.h"

#include "export/events.h"

static cJSON *json_function(label_set *labels, uint32_t function)
{
    return cJSON_CreateNumber(function == PK_NONE ? -1.0
                                                  : label_function(labels_find(labels, function)));
}

static void add_change(cJSON *row, label_set *labels, uint32_t function, const pk_change *change)
{
    cJSON_AddItemToObject(row, "fn", json_function(labels, function));
    cJSON_AddNumberToObject(row, "before", change->before);
    cJSON_AddNumberToObject(row, "after", change->after);
}

void causes_export(label_set *labels, payload *out)
{
    const pk_report *report = labels->report;
    json_add_text(out->document, "verdict", export_verdict(report));
    cJSON *causes = cJSON_AddArrayToObject(out->document, "causes");
    PK_EACH_ROW (pk_cause, cause, report->causes) {
        cJSON *row = json_add_row(causes);
        add_change(row, labels, cause->function, &cause->change);
        cJSON_AddNumberToObject(
            row, "event", PK_ROW(pk_comparison, report->comparisons, cause->comparison)->after);
        cJSON_AddNumberToObject(row, "share", cause->share);
        cJSON_AddBoolToObject(row, "even", (cause->flags & PK_CAUSE_EVEN) != 0);
        cJSON *parts = cJSON_AddArrayToObject(row, "parts");
        PK_EACH_ROW (pk_cause_part, part, cause->parts)
            add_change(json_add_row(parts), labels, part->function, &part->change);
        cJSON *callers = cJSON_AddArrayToObject(row, "callers");
        PK_EACH_ROW (uint32_t, caller, cause->callers)
            cJSON_AddItemToArray(callers, json_function(labels, *caller));
    }
}
