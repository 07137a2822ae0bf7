/* The trees of callers and callees under each item. */
#ifndef PROFKIT_ITEMS_CALLS_H
#define PROFKIT_ITEMS_CALLS_H

#include "sums.h"

/* `keys` has a row for each of the report's items. */
void calls_build(struct report *report, const struct grouping *grouping,
                 const struct item_key *keys);

#endif
