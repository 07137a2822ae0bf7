/* Hands the answer to a query to the host, as one source for each part of its recordings. */
#ifndef CLICKHOUSE_PARTS_H
#define CLICKHOUSE_PARTS_H

#include "facts.h"
#include "fleet/stacks.h"

struct answer {
    const char *name;
    pk_fleet_question question;
    pk_fleet_choice choice;
    struct facts facts;
    pk_fleet_sums sums;
    pk_fleet_stacks stacks;
};

pk_error *parts_emit(const pk_host *host, struct answer *answer);

#endif
