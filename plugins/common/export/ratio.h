#ifndef PROFKIT_EXPORT_RATIO_H
#define PROFKIT_EXPORT_RATIO_H

#include <profkit/report.h>

/* A metric, such as a miss rate, of some code's self weights. `cells` has one for each event. */
pk_ratio ratio_of_cells(const pk_report *report, const pk_metric *metric, const pk_cell *cells);

#endif
