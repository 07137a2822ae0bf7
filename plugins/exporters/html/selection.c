#include "selection.h"

#include "base/vector.h"

/* Shares that differ by less than 2^-40 of the largest are as good as equal. */
#define BISECTIONS 40

void selection_init(selection *chosen, const pk_report *report)
{
    *chosen = (selection){
        .report = report,
        .shown = pk_allocate(report->events.count, sizeof *chosen->shown),
        .totals = pk_allocate(report->events.count, sizeof *chosen->totals),
    };
    PK_EACH_ROW (uint32_t, event, report->shown_events)
        chosen->shown[*event] = true;
    PK_EACH_ROW (pk_weight, weight, report->weights)
        chosen->totals[weight->event] += (double)weight->weight;
}

void selection_deinit(selection *chosen)
{
    free(chosen->shown);
    free(chosen->totals);
}

double selection_cutoff(const double *shares, uint32_t count, uint32_t limit)
{
    double too_low = 0;
    double enough = 0;
    for (uint32_t i = 0; i < count; i++)
        enough = PK_MAX(enough, shares[i]);
    for (int step = 0; step < BISECTIONS; step++) {
        double middle = (too_low + enough) / 2;
        uint32_t above = 0;
        for (uint32_t i = 0; i < count; i++)
            above += shares[i] > middle;
        if (above > limit)
            too_low = middle;
        else
            enough = middle;
    }
    return enough;
}
