/* What the chosen recordings say of themselves: labels, properties, commands, metrics and notes. */
#ifndef CLICKHOUSE_FACTS_H
#define CLICKHOUSE_FACTS_H

#include "fleet/choice.h"

/* A zeroed one is empty. */
struct facts {
    PK_VECTOR(pk_property) properties; /* those that all recordings share, as is the command */
    pk_command_record command;
    PK_VECTOR(pk_metric_record) metrics;
    pk_reply reply;
};

/* It logs the recordings' most frequent warnings and notices. */
pk_error *facts_read(pk_fleet *fleet, const pk_host *host, const pk_fleet_choice *choice,
                     struct facts *facts);

void facts_clear(struct facts *facts);

#endif
