/* A report's items: made from the sums, limited, ranked, and given their extra columns. */
#ifndef PROFKIT_ITEMS_ITEMS_H
#define PROFKIT_ITEMS_ITEMS_H

#include "report.h"

struct item_maker;

/* Returns NULL, or for items on demand what must last as long as the report. */
struct item_maker *items_build(struct report *report);

void item_maker_destroy(struct item_maker *maker);

#endif
