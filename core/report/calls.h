/* The trees of callers and callees under each item. */
#ifndef CORE_REPORT_CALLS_H
#define CORE_REPORT_CALLS_H

#include "report/tally.h"

/* `keys` has a row for each of the report's items. */
void calls_build(struct report *report, const struct grouping *grouping,
                 const struct tally_key *keys);

#endif
