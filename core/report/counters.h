/* A report's rows of counts, and the metrics that are worked out from counts and from weights. */
#ifndef CORE_REPORT_COUNTERS_H
#define CORE_REPORT_COUNTERS_H

#include "report/report.h"

/* Fills in the report's metrics and counters, and each event's status and counted total. */
void counters_build(struct report *report);

/* The metrics of an item; empty if none is a column. */
pk_array counters_item_metrics(struct report *report, const pk_cell *cells);

#endif
