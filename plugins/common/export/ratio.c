#include "export/ratio.h"

#include <stdbool.h>

static pk_ratio divide(const pk_metric *metric, uint64_t numerator, uint64_t denominator)
{
    if (!denominator)
        return (pk_ratio){.status = PK_NOT_COUNTED};
    return (pk_ratio){.value = metric->scale * (double)numerator / (double)denominator};
}

static bool has_enough(const pk_event *event, const pk_cell *cell)
{
    return event->flags & PK_EVENT_EXACT || cell->samples >= PK_ENOUGH_SAMPLES;
}

pk_ratio ratio_of_cells(const pk_report *report, const pk_metric *metric, const pk_cell *cells)
{
    if (metric->numerator == PK_NONE || metric->denominator == PK_NONE)
        return (pk_ratio){.status = PK_NOT_SUPPORTED};
    const pk_event *above = pk_report_event(report, metric->numerator);
    const pk_event *below = pk_report_event(report, metric->denominator);
    if ((above->flags | below->flags) & PK_EVENT_UNSUPPORTED)
        return (pk_ratio){.status = PK_NOT_SUPPORTED};
    if (!(above->flags & below->flags & PK_EVENT_SAMPLED))
        return (pk_ratio){.status = PK_NOT_COUNTED};
    pk_ratio ratio = divide(metric, cells[metric->numerator].self, cells[metric->denominator].self);
    if (!ratio.status && !(has_enough(above, &cells[metric->numerator]) &&
                           has_enough(below, &cells[metric->denominator])))
        ratio.status = PK_FEW_SAMPLES;
    return ratio;
}
