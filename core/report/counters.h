/* A report's rows of counts, and the metrics that are worked out from them. */
#ifndef CORE_REPORT_COUNTERS_H
#define CORE_REPORT_COUNTERS_H

#include "report/state.h"

/* Fills in the report's metrics and counters, and each event's status and counted total. */
void counters_build(struct report *report);

#endif
