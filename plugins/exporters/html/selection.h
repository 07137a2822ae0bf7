/* Which weights the page shows, and how they rank when not all of them fit. */
#ifndef HTML_SELECTION_H
#define HTML_SELECTION_H

#include <profkit/report.h>
#include <stdbool.h>

typedef struct selection {
    const pk_report *report;
    bool *shown;    /* by event */
    double *totals; /* by event: the sum of its weights */
} selection;

void selection_init(selection *chosen, const pk_report *report);
void selection_deinit(selection *chosen);

/* A weight's share of its event. Pruning goes by it, which treats all events alike. */
static inline double selection_share(const selection *chosen, uint32_t event, uint64_t weight)
{
    return weight ? (double)weight / chosen->totals[event] : 0;
}

/* A share that at most `limit` of the given ones exceed, and nearly the smallest such. */
double selection_cutoff(const double *shares, uint32_t count, uint32_t limit);

#endif
