/* The ratios of two events that are columns of each item, such as a miss rate. */
#ifndef PROFKIT_ITEMS_METRICS_H
#define PROFKIT_ITEMS_METRICS_H

#include "report.h"

/* Empty if no metric is a column. */
pk_array metrics_of_item(struct report *report, const pk_cell *cells);

#endif
