#include "fleet/sums.h"

#include "base/sort.h"
#include "fleet/schema.h"

#include <inttypes.h>

#define PART "toUInt64(upload %% %" PRIu64 ")"
/* A replica that lags gets this long to catch up. */
#define RETRY_MICROSECONDS 500000

static pk_fleet_event event_of(const pk_column *row, bool with_edges)
{
    pk_fleet_event event = {
        .part = row[0].number,
        .id = row[1].number,
        .order = row[3].number,
        .record = {PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT), .name = row[4].text,
                   .unit = row[5].text, .source = pk_column_text(row[6]),
                   .description = pk_column_text(row[7]), .scale = row[8].real},
        .samples = row[9].number,
        .checksum = row[9].number + row[10].number + (with_edges ? row[11].number : 0),
        .lost = row[12].number,
        .joined = row[13].number,
        .throttled = row[14].number,
        .count = {PK_RECORD_HEADER(pk_count_record, PK_RECORD_COUNT), .value = row[15].number,
                  .raw = row[16].number, .enabled = row[17].number, .running = row[18].number},
    };
    event.record.header.flags = (uint32_t)row[2].number;
    return event;
}

static pk_error *read_events(pk_fleet *fleet, const pk_fleet_choice *choice,
                             pk_fleet_question question, pk_fleet_sums *sums)
{
    pk_error *error = pk_fleet_select(
        fleet, &sums->reply, choice->sets, "nnnnssssrnnnnnnnnnnr",
        PART
        ", e.id, e.flags, min(toUInt64(started) * 4294967296 + upload %% 65536 * 65536 + place), "
        "any(e.name), any(e.unit), max(e.source), max(e.description), any(e.scale), "
        "sum(e.samples), sum(e.weight), sum(e.edge_checksum), sum(e.lost), sum(e.joined), "
        "sum(e.throttled), sum(e.value), sum(e.raw), sum(e.enabled), sum(e.running), "
        "sum(toFloat64(greatest(e.weight, e.value))) "
        "FROM recordings ARRAY JOIN events AS e, arrayEnumerate(events.id) AS place WHERE %s "
        "GROUP BY " PART ", e.id, e.flags",
        question.parts, choice->condition, question.parts);
    if (error)
        return error;
    PK_AUTO_TABLE PK_TABLE(struct {
        uint64_t key;
        double total;
    }) totals = {0};
    sums->events.count = 0;
    PK_EACH_REPLY (row, &sums->reply) {
        const pk_fleet_event *event = pk_push(&sums->events, event_of(row, question.with_edges));
        if ((pk_table_put(&totals, &event->id, NULL)->total += row[19].real) >= 0x1p63)
            return pk_fail("the sum of %s is over the limit of 2^63; choose fewer recordings",
                           event->record.name);
    }
    pk_sort_by_number(&sums->events, order, NULL);
    pk_sort_by_number(&sums->events, part, NULL);
    return NULL;
}

/* Keeps the events of that name, those that they extend, and parts of waits; or else all. */
static bool narrow_events(pk_fleet_sums *sums, const char *name)
{
    PK_AUTO_TABLE PK_TABLE(struct { uint64_t key; }) wanted = {0};
    PK_EACH (event, &sums->events) {
        if (strcmp(event->record.name, name) != 0 && !pk_event_goes_by(event->record.name, name))
            continue;
        pk_table_put(&wanted, &event->id, NULL);
        if (event->record.header.flags & PK_EVENT_EXTENDS_PREVIOUS && event > sums->events.rows)
            pk_table_put(&wanted, &event[-1].id, NULL);
    }
    uint32_t kept = 0;
    PK_EACH (event, &sums->events)
        if (!wanted.count || pk_table_find(&wanted, &event->id) ||
            event->record.header.flags & PK_EVENT_PART)
            sums->events.rows[kept++] = *event;
    sums->events.count = kept;
    return wanted.count;
}

static pk_error *read_samples(pk_fleet *fleet, const pk_fleet_choice *choice,
                              pk_fleet_question question, pk_fleet_sums *sums)
{
    PK_AUTO_VECTOR pk_numbers events = {0};
    bool is_narrow = question.event && narrow_events(sums, question.event);
    PK_EACH (event, &sums->events)
        pk_push(&events, event->id);
    pk_fleet_set sets[] = {choice->sets[0], {"shown", "id UInt64", PK_ARRAY_OF(&events)}, {0}};
    pk_error *error = pk_fleet_select(
        fleet, &sums->reply, sets, "nnnnnssSn",
        PART ", event, stack, sum(samples), sum(weight), process, thread, labels, kind "
             "FROM samples WHERE %s%s%s GROUP BY " PART
             ", event, stack, process, thread, labels, kind",
        question.parts, choice->condition, is_narrow ? " AND event IN shown" : "",
        question.with_edges ? "" : " AND kind = 0", question.parts);
    if (error)
        return error;
    sums->sums.count = 0;
    pk_reserve(&sums->sums, sums->reply.count);
    PK_EACH_REPLY (row, &sums->reply)
        pk_push(&sums->sums, (pk_fleet_sum){row[0].number, row[1].number, row[2].number,
                                            row[3].number, row[4].number, row[5].text, row[6].text,
                                            row[7].list, (uint32_t)row[8].number});
    pk_vector_clear(&sums->reply.body);
    /* The server's order differs from run to run, and outputs should not. */
    pk_sort_by_number(&sums->sums, stack, NULL);
    pk_sort_by_number(&sums->sums, part, NULL);
    return NULL;
}

static bool add_up(const pk_fleet_sums *sums)
{
    uint64_t difference = 0;
    PK_EACH (event, &sums->events)
        difference += event->checksum;
    PK_EACH (sum, &sums->sums)
        difference -= sum->samples + sum->weight;
    return difference == 0;
}

pk_error *pk_fleet_read_sums(pk_fleet *fleet, const pk_host *host, pk_fleet_choice *choice,
                             pk_fleet_question question, pk_fleet_sums *sums)
{
    for (int tries = 0; tries < 3; tries++) {
        if (tries == 1)
            usleep(RETRY_MICROSECONDS);
        pk_error *error = tries == 2 ? pk_fleet_drop_damaged(fleet, host, choice) : NULL;
        if (error || (error = read_events(fleet, choice, question, sums)) ||
            (error = read_samples(fleet, choice, question, sums)) || add_up(sums))
            return error;
    }
    return pk_fail("the samples that the server sends do not add up to its recordings' totals; a "
                   "replica may be catching up, so try again later");
}

void pk_fleet_sums_clear(pk_fleet_sums *sums)
{
    pk_vector_clear(&sums->events);
    pk_vector_clear(&sums->sums);
    pk_reply_clear(&sums->reply);
}
