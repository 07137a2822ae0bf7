/*
 * The recordings that a query is about. They are chosen once and sent along with each statement, so
 * that pushes which arrive meanwhile cannot make two statements disagree.
 *
 * Each attempt to push a recording has an `upload` number of its own, and ends with a row in the
 * table `recordings`. Of several such rows one is chosen. Other attempts' samples are never read.
 */
#ifndef PROFKIT_FLEET_CHOICE_H
#define PROFKIT_FLEET_CHOICE_H

#include "base/pool.h"
#include "fleet/labels.h"

#include <profkit/host.h>

typedef struct pk_upload_key {
    uint64_t series;
    uint64_t upload;
} pk_upload_key;

typedef struct pk_fleet_recording {
    pk_upload_key key;
    uint64_t runs; /* more than 1 after --repeat */
    uint64_t duration;
    uint64_t checksum; /* the sum of the samples and weights of all its rows */
    int64_t started;
    const char *group;
} pk_fleet_recording;

/* A zeroed one is empty. */
typedef struct pk_fleet_choice {
    PK_TABLE(pk_fleet_recording) recordings;
    pk_period period;
    pk_pool groups;
    pk_bytes keys;
    pk_fleet_set sets[2]; /* for pk_fleet_select */
    char *condition;      /* for the tables `samples` and `recordings`. It needs the sets */
} pk_fleet_choice;

/* A recording's `group` is the value of that SQL expression, which may be NULL. */
pk_error *pk_fleet_choose(pk_fleet *fleet, pk_array required_labels, const char *group,
                          pk_fleet_choice *choice);

/* Leaves out, with a warning, the recordings whose samples the server no longer has whole. */
pk_error *pk_fleet_drop_damaged(pk_fleet *fleet, const pk_host *host, pk_fleet_choice *choice);

void pk_fleet_choice_clear(pk_fleet_choice *choice);

#endif
