/* Adding up the self and inclusive weight of each context and place. */
#ifndef CORE_REPORT_TALLY_H
#define CORE_REPORT_TALLY_H

#include "report/grouping.h"

struct tally_key {
    uint32_t context;
    uint32_t place;
    const char *from_dso; /* of branches */
    const char *from_func;
};

struct tally_row {
    struct tally_key key;
    pk_cell *cells; /* one for each event, in the report's arena */
};

typedef PK_TABLE(struct tally_row) tally_table;

/* Takes time in proportion to the nodes that are touched, not to weights times their depth. */
void tally_stacks(tally_table *table, struct report *report, const struct grouping *grouping);

void tally_branches(tally_table *table, struct report *report, const struct grouping *grouping);

#endif
