/* The events and samples of the chosen recordings, as the server sums them. */
#ifndef PROFKIT_FLEET_SUMS_H
#define PROFKIT_FLEET_SUMS_H

#include "fleet/choice.h"

typedef struct pk_fleet_question {
    uint64_t parts;    /* recordings are summed apart by their `upload` modulo this */
    const char *event; /* leave out what a view of this event does not need; or NULL */
    bool with_edges;
} pk_fleet_question;

typedef struct pk_fleet_event {
    uint64_t part;
    uint64_t id;
    uint64_t order;
    pk_event_record record;
    pk_count_record count;
    uint64_t samples;
    uint64_t checksum;
    uint64_t lost;
    uint64_t joined;
    uint64_t throttled;
} pk_fleet_event;

typedef struct pk_fleet_sum {
    uint64_t part;
    uint64_t event;
    uint64_t stack;
    uint64_t samples; /* of an edge: how often it ran, and how often it was mispredicted */
    uint64_t weight;
    const char *process;
    const char *thread;
    pk_array labels; /* const char *: KEY=VALUE */
    uint32_t kind;   /* enum pk_fleet_kind */
} pk_fleet_sum;

/* A zeroed one is empty. */
typedef struct pk_fleet_sums {
    PK_VECTOR(pk_fleet_event) events; /* by part, and then as the earliest recording has them */
    PK_VECTOR(pk_fleet_sum) sums;     /* by part */
    pk_reply reply;
} pk_fleet_sums;

/* The sums are checked against the recordings' own totals, so none of the latter is there in part.
 */
pk_error *pk_fleet_read_sums(pk_fleet *fleet, const pk_host *host, pk_fleet_choice *choice,
                             pk_fleet_question question, pk_fleet_sums *sums);

void pk_fleet_sums_clear(pk_fleet_sums *sums);

#endif
