/* Comparing the two sides of a diff, and telling a change from the noise of sampling. */
#ifndef PROFKIT_ITEMS_DIFF_H
#define PROFKIT_ITEMS_DIFF_H

#include "sums.h"

/* Makes the report's comparisons, if its events have sides. */
pk_error *diff_pair_events(struct report *report);

/* The variance that sampling gives to each unit of an event's weight; 0 if it is exact. */
double diff_variance_of_weight(const struct report *report, uint32_t index);

/* Widens the margins by as much as comparing this many rows calls for. */
void diff_allow_for_rows(struct report *report, const sum_list *all_sums);

/* The index of the comparison that has this event on its earlier side, or else the first. */
uint32_t diff_comparison_of(const pk_report *report, uint32_t event);

/* An item's pk_change rows, and the size of the one that ranks it. */
pk_array diff_changes(struct report *report, const struct item_sums *sums);
double diff_rank(const struct report *report, pk_array changes);

#endif
