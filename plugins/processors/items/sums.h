/* Adding up the self and inclusive weight of each context and place. */
#ifndef PROFKIT_ITEMS_SUMS_H
#define PROFKIT_ITEMS_SUMS_H

#include "grouping.h"

struct item_key {
    uint32_t context;
    uint32_t place;
    const char *from_dso; /* of branches */
    const char *from_func;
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
    struct item_key key;
    pk_cell *cells;          /* one for each event, in the report's arena */
    struct run_sums *by_run; /* likewise, in a diff of several runs: the figure that is compared */
};

typedef PK_TABLE(struct item_sums) sum_table;

/* Takes time in proportion to the nodes that are touched, not to weights times their depth. */
void sum_stacks(sum_table *table, struct report *report, const struct grouping *grouping);

void sum_branches(sum_table *table, struct report *report, const struct grouping *grouping);

#endif
