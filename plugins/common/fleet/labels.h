/* Conditions on recordings, and which labels the recordings have. */
#ifndef PROFKIT_FLEET_LABELS_H
#define PROFKIT_FLEET_LABELS_H

#include "fleet/server.h"

/* A recording's labels and properties, as KEY=VALUE. Conditions match either. */
#define PK_FLEET_FACTS "arrayConcat(labels, properties)"

/* The SQL for the recordings that the URL chooses, and that have all the `required` labels. */
char *pk_fleet_condition(const pk_fleet *fleet, pk_array required);

typedef struct pk_fleet_coverage {
    uint64_t recordings;
    pk_period period;
} pk_fleet_coverage;

typedef struct pk_fleet_value {
    const char *key;
    const char *value;
    pk_fleet_coverage coverage;
    uint64_t values; /* how many its key has */
} pk_fleet_value;

typedef struct pk_fleet_labels {
    pk_fleet_coverage all;
    PK_VECTOR(pk_fleet_value) values; /* by key, and then the most recent first */
    pk_reply reply;
} pk_fleet_labels;

/* Lists up to `limit` values of each label and of the host, or of one label or property. */
pk_error *pk_fleet_list_labels(pk_fleet *fleet, const char *condition, const char *key,
                               uint32_t limit, pk_fleet_labels *labels);

void pk_fleet_labels_clear(pk_fleet_labels *labels);

/* The error for a query that matches nothing, or if `key` is set, lacks that. It lists the labels.
 */
pk_error *pk_fleet_fail_to_match(pk_fleet *fleet, const char *key);

#endif
