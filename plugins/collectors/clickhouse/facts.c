#include "facts.h"

#include <inttypes.h>

enum {
    NOTES_SHOWN = 5 /* of each level */
};

static void add_property(struct facts *facts, const char *text, uint32_t flags)
{
    char *value = pk_arena_text(&facts->reply.arena, text, strlen(text));
    const char *key = strsep(&value, "=");
    PK_EACH (known, &facts->properties)
        if (strcmp(known->key, key) == 0 && pk_same_text(known->value, value))
            return;
    if (value)
        pk_push(&facts->properties, (pk_property){key, value, flags, 0});
}

static pk_error *read_shared(pk_fleet *fleet, const pk_fleet_choice *choice, const char *column,
                             uint32_t flags, struct facts *facts)
{
    pk_error *error = pk_fleet_select(
        fleet, &facts->reply, choice->sets, "s",
        "fact FROM recordings ARRAY JOIN arrayDistinct(%s) AS fact WHERE %s GROUP BY fact "
        "HAVING count() >= %" PRIu32 " ORDER BY fact",
        column, choice->condition, choice->recordings.count);
    PK_EACH_REPLY (row, &facts->reply)
        add_property(facts, row[0].text, flags);
    return error;
}

static pk_error *read_command(pk_fleet *fleet, const pk_fleet_choice *choice, struct facts *facts)
{
    pk_error *error = pk_fleet_select(fleet, &facts->reply, choice->sets, "S",
                                      "command FROM recordings WHERE %s GROUP BY command LIMIT 2",
                                      choice->condition);
    if (facts->reply.count == 1)
        facts->command = (pk_command_record){PK_RECORD_HEADER(pk_command_record, PK_RECORD_COMMAND),
                                             pk_reply_next(&facts->reply)[0].list};
    return error;
}

static pk_error *read_metrics(pk_fleet *fleet, const pk_fleet_choice *choice, struct facts *facts)
{
    pk_error *error = pk_fleet_select(
        fleet, &facts->reply, choice->sets, "sssssrn",
        "m.name, any(m.unit), any(m.numerator), any(m.denominator), any(m.description), "
        "any(m.scale), any(m.flags) FROM recordings ARRAY JOIN metrics AS m, "
        "arrayEnumerate(metrics.name) AS place WHERE %s GROUP BY m.name ORDER BY min(place), "
        "m.name",
        choice->condition);
    PK_EACH_REPLY (row, &facts->reply) {
        pk_metric_record metric = {PK_RECORD_HEADER(pk_metric_record, PK_RECORD_METRIC),
                                   .name = row[0].text,
                                   .unit = pk_column_text(row[1]),
                                   .numerator = row[2].text,
                                   .denominator = pk_column_text(row[3]),
                                   .description = pk_column_text(row[4]),
                                   .scale = row[5].real};
        pk_push(&facts->metrics, metric)->header.flags = (uint32_t)row[6].number;
    }
    return error;
}

static pk_error *log_notes(pk_fleet *fleet, const pk_host *host, const pk_fleet_choice *choice,
                           uint32_t level)
{
    const char *column = level == PK_LOG_WARNING ? "warnings" : "notices";
    PK_AUTO_REPLY pk_reply reply = {0};
    pk_error *error =
        pk_fleet_select(fleet, &reply, choice->sets, "sn",
                        "note, count() FROM recordings ARRAY JOIN %s AS note WHERE %s "
                        "GROUP BY note ORDER BY count() DESC, note LIMIT %d",
                        column, choice->condition, NOTES_SHOWN + 1);
    uint32_t shown = 0;
    PK_EACH_REPLY (row, &reply) {
        if (shown++ == NOTES_SHOWN)
            pk_log(host, level,
                   "the recordings have more %s, in that column of the table recordings", column);
        else if (row[1].number >= choice->recordings.count)
            pk_log(host, level, "%s", row[0].text);
        else
            pk_log(host, level, "in %s of %s recordings: %s", pk_grouped(row[1].number).text,
                   pk_grouped(choice->recordings.count).text, row[0].text);
    }
    return error;
}

pk_error *facts_read(pk_fleet *fleet, const pk_host *host, const pk_fleet_choice *choice,
                     struct facts *facts)
{
    pk_error *error;
    if ((error = read_shared(fleet, choice, "labels", PK_PROPERTY_LABEL, facts)) ||
        (error = read_shared(fleet, choice, "properties", 0, facts)) ||
        (error = read_command(fleet, choice, facts)) ||
        (error = read_metrics(fleet, choice, facts)) ||
        (error = log_notes(fleet, host, choice, PK_LOG_WARNING)))
        return error;
    /* Some may have it as a label, and the rest as a property. */
    PK_EACH_ROW (const char *, label, host->selection->labels)
        add_property(facts, *label, PK_PROPERTY_LABEL);
    return log_notes(fleet, host, choice, PK_LOG_NOTICE);
}

void facts_clear(struct facts *facts)
{
    pk_vector_clear(&facts->properties);
    pk_vector_clear(&facts->metrics);
    pk_reply_clear(&facts->reply);
}
