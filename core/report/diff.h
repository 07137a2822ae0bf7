/* Comparing the two sides of a diff, and telling a change from the noise of sampling. */
#ifndef CORE_REPORT_DIFF_H
#define CORE_REPORT_DIFF_H

#include "report/tally.h"

/* Makes the report's comparisons, if its events have sides. */
pk_error *diff_pair_events(struct report *report);

/* Widens the margins by as much as comparing this many rows calls for. */
void diff_allow_for_rows(struct report *report, const tally_table *tallies);

/* An item's pk_change rows, and the size of the one that ranks it. */
pk_array diff_changes(struct report *report, const pk_cell *cells);
double diff_rank(const struct report *report, pk_array changes);

/* An error that names the worst growth above `percent`, if there is any beyond noise. */
pk_error *diff_check_growth(const struct report *report, double percent);

#endif
