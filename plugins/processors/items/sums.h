/* Adding up the self and inclusive weight of each context and place. */
#ifndef PROFKIT_ITEMS_SUMS_H
#define PROFKIT_ITEMS_SUMS_H

#include "grouping.h"

struct item_key {
    uint32_t context;
    uint32_t place;
    uint32_t origin; /* of a branch: its index in the grouping + 1 */
};

/* A figure of each source, summed as they go by one after another. One may hold many runs. */
struct run_sums {
    uint32_t run;
    uint32_t runs; /* of that source */
    double latest; /* its sum so far */
    double sum;    /* of the earlier ones, as are the squares */
    double squares;
};

static inline double run_sums_squares(const struct run_sums *sums)
{
    return sums->squares + sums->latest * sums->latest / PK_MAX(sums->runs, 1);
}

static inline void run_sums_add(struct run_sums *sums, const struct report *report, uint32_t run,
                                double value)
{
    if (run != sums->run)
        *sums = (struct run_sums){run, .sum = sums->sum + sums->latest,
                                  .squares = run_sums_squares(sums)};
    sums->runs = report->runs_of_source[run];
    sums->latest += value;
}

/* The variance between a side's runs, of which those that added nothing had 0. */
static inline double run_sums_variance(const struct run_sums *sums, struct side side)
{
    double sum = sums->sum + sums->latest;
    double spread = run_sums_squares(sums) - sum * sum / PK_MAX(side.runs, 1);
    return side.sources > 1 && spread > 0 ? spread / (side.sources - 1) : 0;
}

struct item_sums {
    const pk_cell *cells; /* one for each event */
    const struct run_sums
        *by_run; /* likewise, in a diff of several runs: the figure that is compared */
};

/* In the report's arena. In a diff of several runs, its `by_run` follow its cells. */
struct sum_row {
    struct item_key key;
    pk_cell cells[];
};

typedef PK_VECTOR(struct sum_row *) sum_list;

static inline struct run_sums *sum_row_runs(const struct report *report, struct sum_row *row)
{
    return report->run_totals ? (struct run_sums *)(row->cells + report->shared.events.count)
                              : NULL;
}

void sum_stacks(sum_list *rows, struct report *report, const struct grouping *grouping);

void sum_branches(sum_list *rows, struct report *report, struct grouping *grouping);

#endif
