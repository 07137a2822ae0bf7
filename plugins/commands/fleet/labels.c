/* `profkit fleet labels`: which labels there are, with their values and the time that they cover.
 */
#include "fleet/labels.h"
#include "fleet/schema.h"
#include "table.h"
#include "verbs.h"

#include <inttypes.h>

enum {
    VALUES_SHOWN = 10
};

static const struct column COLUMNS[] = {
    {"Label", "label", false}, {"Value", "value", false}, {"Recordings", "recordings", true},
    {"First", "first", false}, {"Last", "last", false},
};

static void print_labels(const struct request *request, const pk_fleet_labels *labels,
                         uint32_t limit)
{
    if (!request->wants_json)
        printf("%s recording(s), from %s to %s\n\n", pk_grouped(labels->all.recordings).text,
               pk_utc_text((time_t)labels->all.period.first).text,
               pk_utc_text((time_t)labels->all.period.last).text);
    PK_AUTO(table_clear) struct table table = {COLUMNS, .width = PK_COUNT_OF(COLUMNS)};
    PK_EACH (row, &labels->values) {
        table_add_text(&table, row->key);
        table_add_text(&table, row->value);
        table_add_figure(&table, pk_grouped(row->coverage.recordings).text, "%" PRIu64,
                         row->coverage.recordings);
        table_add_text(&table, pk_utc_text((time_t)row->coverage.period.first).text);
        table_add_text(&table, pk_utc_text((time_t)row->coverage.period.last).text);
    }
    table_print(&table, request->wants_json);
    fflush(stdout);
    PK_EACH (row, &labels->values)
        if (row->values > limit &&
            (row == labels->values.rows || strcmp(row->key, row[-1].key) != 0))
            pk_log(request->host, PK_LOG_HINT,
                   "%s has %s values; to see all, name it after the URL", row->key,
                   pk_grouped(row->values).text);
}

pk_error *list_labels(struct request *request)
{
    pk_fleet *fleet = &request->fleet;
    PK_AUTO_FREE char *condition = pk_fleet_condition(fleet, (pk_array){0});
    PK_AUTO(pk_fleet_labels_clear) pk_fleet_labels labels = {0};
    uint32_t limit = request->argument || request->wants_json ? UINT32_MAX : VALUES_SHOWN;
    pk_error *error;
    if ((error = pk_fleet_need_schema(fleet, &(pk_fleet_schema){0})) ||
        (error = pk_fleet_list_labels(fleet, condition, request->argument, limit, &labels)))
        return error;
    if (!labels.all.recordings || (request->argument && !labels.values.count))
        return pk_fleet_fail_to_match(fleet, labels.all.recordings ? request->argument : NULL);
    print_labels(request, &labels, limit);
    return NULL;
}
