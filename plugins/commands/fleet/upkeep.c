/* `profkit fleet create` and `profkit fleet expire`. */
#include "fleet/schema.h"
#include "verbs.h"

#include <ctype.h>

enum {
    MOST_DAYS = 36500
};

pk_error *create_database(struct request *request)
{
    const char *cluster = pk_given(request->given, "--cluster");
    if (cluster && !pk_fleet_is_name(cluster))
        return pk_fail_usage(NULL, "--cluster: '%s' is not a name of letters, digits, _ and -",
                             cluster);
    if (!pk_given(request->given, "--print"))
        return pk_fleet_create(&request->fleet, cluster ?: "");
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts statements = {0};
    pk_fleet_statements(request->fleet.url.database, cluster ?: "", &statements, &arena);
    PK_EACH (statement, &statements)
        printf("%s;\n", *statement);
    return NULL;
}

static pk_error *drop_days(pk_fleet *fleet, const pk_fleet_schema *schema,
                           enum pk_fleet_table table, int64_t before, uint64_t *rows)
{
    PK_AUTO_REPLY pk_reply reply = {0};
    pk_error *error = pk_fleet_select(fleet, &reply, NULL, "sn",
                                      "toString(day), count() FROM %s WHERE day < %s GROUP BY day",
                                      pk_fleet_table_name(table), pk_sql_day(before).text);
    PK_EACH_REPLY (row, &reply) {
        PK_AUTO_VECTOR pk_scratch change = {0};
        pk_text_append(&change, "DROP PARTITION ");
        pk_sql_text(&change, row[0].text);
        if (!error)
            error = pk_fleet_alter(fleet, schema, table, change.rows);
        *rows += row[1].number;
    }
    return error;
}

/* Deleting rewrites the table, so it is only asked for if there is something to delete. */
static pk_error *delete_months(pk_fleet *fleet, const pk_fleet_schema *schema,
                               enum pk_fleet_table table, int64_t before)
{
    PK_AUTO_FREE char *condition = pk_format("month < toStartOfMonth(%s)", pk_sql_day(before).text);
    PK_AUTO_FREE char *change = pk_format("DELETE WHERE %s", condition);
    PK_AUTO_REPLY pk_reply reply = {0};
    pk_error *error = pk_fleet_select(fleet, &reply, NULL, "n", "id FROM %s WHERE %s LIMIT 1",
                                      pk_fleet_table_name(table), condition);
    return reply.count ? pk_fleet_alter(fleet, schema, table, change) : error;
}

pk_error *expire_recordings(struct request *request)
{
    pk_fleet *fleet = &request->fleet;
    const char *keep = pk_given(request->given, "--keep") ?: "";
    char *unit;
    long days = strtol(keep, &unit, 10);
    if (!isdigit((unsigned char)*keep) || strcmp(unit, "d") != 0 || days < 1 || days > MOST_DAYS)
        return pk_fail_usage(NULL, "say how many whole days to keep, as in --keep 30d");
    pk_fleet_schema schema;
    pk_error *error = pk_fleet_need_schema(fleet, &schema);
    if (error)
        return error;
    /* One clock that is ahead must not empty the database. */
    int64_t before = (PK_MIN(time(NULL), fleet->now) / PK_DAY - days) * PK_DAY;
    uint64_t recordings = 0, samples = 0;
    /* In the reverse of a push's order, so that no reader sees half of a recording. */
    if ((error = drop_days(fleet, &schema, PK_TABLE_RECORDINGS, before, &recordings)) ||
        (error = drop_days(fleet, &schema, PK_TABLE_SAMPLES, before, &samples)) ||
        (error = delete_months(fleet, &schema, PK_TABLE_STACKS, before)) ||
        (error = delete_months(fleet, &schema, PK_TABLE_FRAMES, before)))
        return error;
    pk_log(request->host, PK_LOG_HINT, "removed %s recording(s) from before %.10s",
           pk_grouped(recordings).text, pk_utc_text((time_t)PK_MAX(before, 0)).text);
    return NULL;
}
