/* Showing the counts of each interval while a live run goes on. */
#ifndef TEXT_INTERVALS_H
#define TEXT_INTERVALS_H

#include "page.h"

struct intervals {
    PK_VECTOR(pk_event) events; /* only their names, units, scales and flags */
    pk_arena texts;
    bool live;
    bool shown;
};

void intervals_take(struct intervals *intervals, struct page *page, pk_array batch);
void intervals_deinit(struct intervals *intervals);

#endif
