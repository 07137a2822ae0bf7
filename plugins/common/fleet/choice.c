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

pk_error *pk_fleet_choose(pk_fleet *fleet, pk_array required_labels, const char *group,
                          pk_fleet_choice *choice)
{
    PK_AUTO_FREE char *condition = pk_fleet_condition(fleet, required_labels);
    PK_AUTO_REPLY pk_reply reply = {0};
    pk_error *error;
    if ((error = pk_fleet_need_schema(fleet, &(pk_fleet_schema){0})) ||
        (error = pk_fleet_select(
             fleet, &reply, NULL, "nnnnns",
             "argMax(series, upload), max(upload), argMax(duration, upload), argMax(checksum, "
             "upload), toUInt64(argMax(started, upload)), argMax(%s, upload) "
             "FROM recordings WHERE %s GROUP BY id LIMIT %d",
             group ? group : "''", condition, RECORDING_LIMIT + 1)))
        return error;
    if (reply.count > RECORDING_LIMIT)
        return pk_fail("more than the limit of %s recordings match; choose fewer, by labels or by "
                       "time",
                       pk_grouped(RECORDING_LIMIT).text);
    PK_EACH_REPLY (row, &reply) {
        pk_upload_key key = {row[0].number, row[1].number};
        *pk_table_put(&choice->recordings, &key, NULL) =
            (pk_fleet_recording){key, row[2].number, row[3].number, (uint32_t)row[4].number,
                                 pk_intern(&choice->groups, row[5].text)};
    }
    describe(choice);
    return reply.count ? NULL : pk_fleet_fail_to_match(fleet, NULL);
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
