/* What the files of this plugin share while they complete one view's report. */
#ifndef PROFKIT_ITEMS_REPORT_H
#define PROFKIT_ITEMS_REPORT_H

#include "base/table.h"
#include "base/text.h"

#include <profkit/plugin.h>

struct side {
    uint32_t sources;
    uint32_t runs; /* more, if a source is the sum of several */
};

struct report {
    const pk_host *host;
    const pk_draft *draft;
    pk_report shared; /* a copy, which goes back into the draft */
    const pk_event *events;
    uint32_t ranking_event;
    uint32_t key_bits;
    pk_array thread_weights; /* before the filters on code */
    const uint8_t *line_passes;
    struct side sides[PK_SIDE_AFTER + 1];
    uint32_t *runs_of_source; /* by pk_thread.run; it comes with `run_totals` */
    uint32_t run_count;       /* above every pk_thread.run */
    double *run_totals;       /* in a diff of several runs, by run and then event; otherwise NULL */
    struct {
        pk_item *rows;
        uint32_t count;
    } items;
    PK_VECTOR(pk_call) calls;
};

static inline void *report_allocate(const struct report *report, size_t count, size_t size)
{
    return report->draft->allocate(report->draft, count * size);
}

/* A copy of the rows that lasts as long as the report. */
static inline pk_array report_keep(const struct report *report, pk_array rows)
{
    if (rows.count)
        rows.rows = memcpy(report_allocate(report, rows.count, rows.stride), rows.rows,
                           (size_t)rows.count * rows.stride);
    return rows;
}

static inline bool report_has_flag(const struct report *report, enum pk_view_flags flag)
{
    return report->shared.view->flags & flag;
}

static inline bool report_has_key(const struct report *report, enum pk_key key)
{
    return report->key_bits & 1U << key;
}

/* The weight that an item is ranked by. */
static inline uint64_t report_weight(const struct report *report, const pk_cell *cell)
{
    return report_has_flag(report, PK_VIEW_CHILDREN) ? cell->inclusive : cell->self;
}

static inline uint64_t report_samples(const struct report *report, const pk_cell *cell)
{
    return report_has_flag(report, PK_VIEW_CHILDREN) ? cell->inclusive_samples : cell->samples;
}

/* What a weight of one run is multiplied by, to be compared with the other runs'. */
static inline double report_unit_of_run(const struct report *report, uint32_t run, uint32_t event)
{
    double total = report->run_totals[run * report->shared.events.count + event];
    return report_has_flag(report, PK_VIEW_DIFF_SHARES) && total
               ? 100.0 * report->runs_of_source[run] / total
               : 1;
}

/* What items are ordered by before their weight. */
static inline uint64_t report_step(const struct report *report, const pk_item *item)
{
    return pk_view_is_by_time(report->shared.view) ? item->time : 0;
}

/* Whether a cell has anything, and its share of `base` reaches the view's limit. */
static inline bool report_shows(const struct report *report, const pk_cell *cell, uint64_t base)
{
    return (report_samples(report, cell) || report_weight(report, cell)) &&
           (double)report_weight(report, cell) >=
               report->shared.view->limit_percent / 100 * (double)base;
}

#endif
