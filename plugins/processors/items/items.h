/* A report's items: made from the sums, limited, ranked, and given their extra columns. */
#ifndef PROFKIT_ITEMS_ITEMS_H
#define PROFKIT_ITEMS_ITEMS_H

#include "report.h"

void items_build(struct report *report);

#endif
