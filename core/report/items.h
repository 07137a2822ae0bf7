/* A report's items: made from the tallies, limited, ranked, and given their extra columns. */
#ifndef CORE_REPORT_ITEMS_H
#define CORE_REPORT_ITEMS_H

#include "report/report.h"

void items_build(struct report *report);

#endif
