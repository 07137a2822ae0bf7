#include "fleet/choice.h"

#include "fleet/schema.h"

enum {
    RECORDING_LIMIT = 5000000
};

static void describe(pk_fleet_choice *choice)
{
    pk_period *period = &choice->period;
    *period = (pk_period){INT64_MAX, 0};
    choice->keys.count = 0;
    PK_EACH (recording, &choice->recordings) {
        pk_append(&choice->keys, &recording->key, sizeof recording->key);
        *period = (pk_period){PK_MIN(period->first, recording->started),
                              PK_MAX(period->last, recording->started)};
    }
    choice->sets[0] =
        (pk_fleet_set){"chosen", "series UInt64, upload UInt64", PK_ARRAY_OF(&choice->keys)};
    free(choice->condition);
    choice->condition = pk_format("day BETWEEN %s AND %s AND (series, upload) IN chosen",
                                  pk_sql_day(period->first).text, pk_sql_day(period->last).text);
}

static pk_fleet_recording recording_at(const pk_column *lists, uint32_t index, pk_pool *groups)
{
    uint64_t numbers[6];
    for (size_t i = 0; i < PK_COUNT_OF(numbers); i++)
        numbers[i] = *PK_ROW(uint64_t, lists[i].list, index);
    return (pk_fleet_recording){{numbers[0], numbers[1]},
                                numbers[2],
                                numbers[3],
                                numbers[4],
                                (uint32_t)numbers[5],
                                pk_intern(groups, pk_array_text(lists[6].list, index))};
}

pk_error *pk_fleet_choose(pk_fleet *fleet, pk_array required_labels, const char *group,
                          pk_fleet_choice *choice)
{
    PK_AUTO_FREE char *condition = pk_fleet_condition(fleet, required_labels);
    PK_AUTO_REPLY pk_reply reply = {0};
    pk_error *error;
    /* As one row, so that a reply which a proxy has cut short cannot pass for a whole one. */
    if ((error = pk_fleet_need_schema(fleet, &(pk_fleet_schema){0})) ||
        (error = pk_fleet_select(
             fleet, &reply, NULL, "NNNNNNS",
             "groupArray(a), groupArray(b), groupArray(c), groupArray(d), groupArray(e), "
             "groupArray(f), groupArray(g) FROM (SELECT argMax(series, upload) AS a, max(upload) "
             "AS b, "
             "argMax(runs, upload) AS c, argMax(duration, upload) AS d, argMax(checksum, upload) "
             "AS e, "
             "toUInt64(argMax(started, upload)) AS f, argMax(%s, upload) AS g "
             "FROM recordings WHERE %s GROUP BY id LIMIT %d)",
             group ? group : "''", condition, RECORDING_LIMIT + 1)))
        return error;
    const pk_column *row = pk_reply_next(&reply);
    uint32_t count = row ? row[0].list.count : 0;
    for (size_t i = 0; i < strlen(reply.types); i++)
        if (!row || row[i].list.count != count)
            return pk_fail("the list of recordings is cut off; try again");
    if (count > RECORDING_LIMIT)
        return pk_fail("more than the limit of %s recordings match; choose fewer, by labels or by "
                       "time",
                       pk_grouped(RECORDING_LIMIT).text);
    for (uint32_t i = 0; i < count; i++) {
        pk_fleet_recording recording = recording_at(row, i, &choice->groups);
        *pk_table_put(&choice->recordings, &recording.key, NULL) = recording;
    }
    describe(choice);
    return count ? NULL : pk_fleet_fail_to_match(fleet, NULL);
}

pk_error *pk_fleet_drop_damaged(pk_fleet *fleet, const pk_host *host, pk_fleet_choice *choice)
{
    PK_AUTO_REPLY pk_reply reply = {0};
    pk_error *error = pk_fleet_select(
        fleet, &reply, choice->sets, "nnn",
        "series, upload, sum(samples + weight) FROM samples WHERE %s GROUP BY series, upload",
        choice->condition);
    if (error)
        return error;
    PK_AUTO_TABLE __auto_type all = choice->recordings;
    PK_AUTO_FREE uint64_t *checksums = pk_allocate(all.count, sizeof *checksums);
    PK_EACH_REPLY (row, &reply) {
        const pk_fleet_recording *found =
            pk_table_find(&all, (&(pk_upload_key){row[0].number, row[1].number}));
        if (found)
            checksums[found - all.rows] = row[2].number;
    }
    memset(&choice->recordings, 0, sizeof all);
    int64_t example = 0;
    PK_EACH (recording, &all) {
        if (recording->checksum == checksums[recording - all.rows])
            *pk_table_put(&choice->recordings, &recording->key, NULL) = *recording;
        else
            example = recording->started;
    }
    describe(choice);
    uint32_t damaged = all.count - choice->recordings.count;
    if (damaged == all.count)
        return pk_fail("the server has lost samples of every recording that matches; send them "
                       "again with `profkit push --force`");
    if (damaged)
        pk_log(host, PK_LOG_WARNING,
               "%s: %s of %s recordings are left out, such as one from %s, because the server has "
               "not all of their samples; if no replica is catching up, send them again with "
               "`profkit push --force`",
               fleet->url.base, pk_grouped(damaged).text, pk_grouped(all.count).text,
               pk_utc_text((time_t)example).text);
    return NULL;
}

void pk_fleet_choice_clear(pk_fleet_choice *choice)
{
    pk_table_clear(&choice->recordings);
    pk_pool_clear(&choice->groups);
    pk_vector_clear(&choice->keys);
    free(choice->condition);
}
