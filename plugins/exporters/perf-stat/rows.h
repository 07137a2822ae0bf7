/* Turns rows of counts into lines, and works out the metric that stands beside each count. */
#ifndef PLUGINS_EXPORTERS_PERF_STAT_ROWS_H
#define PLUGINS_EXPORTERS_PERF_STAT_ROWS_H

#include "line.h"

#include "base/vector.h"

/* A pk_metric_record with texts that last. */
struct metric {
    const char *name;
    const char *numerator;
    const char *denominator; /* NULL for the elapsed time */
    double scale;
};

struct definitions {
    PK_VECTOR(pk_event) events;
    PK_VECTOR(struct metric) metrics;
};

/* `rows` are the pk_counter_row of one stretch of time. As with perf, they go event by event. */
void rows_write(const struct layout *layout, const struct definitions *defined, pk_array rows);

#endif
