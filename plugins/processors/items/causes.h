/*
 * Explaining a diff. The search goes down to the deepest own function that holds the growth. If
 * that function does just what it did before, only more of it, the search goes back up to the
 * caller that asks for more.
 */
#ifndef PROFKIT_ITEMS_CAUSES_H
#define PROFKIT_ITEMS_CAUSES_H

#include "report.h"

/* Makes the report's causes, if it is a diff. Its own functions must be marked. */
void causes_find(struct report *report);

#endif
