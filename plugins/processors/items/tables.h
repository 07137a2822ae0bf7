/* A report's items again, as the tables that a person reads: by event, process or comparison. */
#ifndef PROFKIT_ITEMS_TABLES_H
#define PROFKIT_ITEMS_TABLES_H

#include "report.h"

void tables_build(struct report *report);

#endif
