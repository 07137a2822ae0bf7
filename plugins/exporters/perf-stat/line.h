/* One line of `perf stat`, as separated columns or as JSON. */
#ifndef PLUGINS_EXPORTERS_PERF_STAT_LINE_H
#define PLUGINS_EXPORTERS_PERF_STAT_LINE_H

#include <profkit/report.h>
#include <stdbool.h>
#include <stdio.h>

struct layout {
    FILE *stream;
    const char *separator; /* NULL for JSON */
    bool has_times;        /* there are intervals, so totals are marked as a summary */
    uint32_t runs;
};

struct line {
    const pk_counter_row *row;
    const pk_event *event; /* NULL if the line only adds a metric to the one before */
    const pk_count *count;
    double metric;
    const char *metric_unit; /* NULL without a metric */
};

void line_write(const struct layout *layout, const struct line *line);

#endif
