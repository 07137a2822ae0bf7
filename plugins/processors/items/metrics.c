#include "metrics.h"

#include "export/ratio.h"

pk_array metrics_of_item(struct report *report, const pk_cell *cells)
{
    pk_array metrics = report->shared.metrics;
    pk_ratio *ratios = NULL;
    for (uint32_t i = 0; i < metrics.count; i++)
        if (!ratios && PK_ROW(pk_metric, metrics, i)->flags & PK_METRIC_COLUMN)
            ratios = report_allocate(report, metrics.count, sizeof *ratios);
    for (uint32_t i = 0; ratios && i < metrics.count; i++)
        ratios[i] = ratio_of_cells(&report->shared, PK_ROW(pk_metric, metrics, i), cells);
    return (pk_array){ratios, ratios ? metrics.count : 0, sizeof *ratios};
}
