/* Sums a replay into bins of time, of the finest width that keeps the page small. */
#ifndef HTML_BINS_H
#define HTML_BINS_H

#include "base/table.h"

#include <profkit/host.h>

/* What one series has in a run of bins. Its weight is spread evenly over them. */
typedef struct cell {
    struct cell_key {
        uint32_t series;
        uint32_t bin;
        uint32_t length;
    } key;
    uint64_t samples;
    uint64_t weight;
} cell;

/* Set the first group of fields, and zero the rest. */
typedef struct binning {
    const pk_report *report;
    uint32_t (*series_of)(void *context, const pk_replayed_sample *sample);
    void *context;
    uint32_t cell_limit;

    uint64_t begin; /* since each source began */
    uint64_t end;
    uint64_t width;
    uint32_t count;
    PK_TABLE(cell) cells;
} binning;

/* The caller clears `cells`. */
pk_error *bins_fill(binning *bins, const pk_host *host);

#endif
