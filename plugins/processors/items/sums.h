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

/* A figure of each run, summed as the runs go by one after another. */
struct run_sums {
    uint32_t run;
    double latest; /* the sum of that run so far */
    double sum;    /* of the earlier ones, as are the squares */
    double squares;
};

static inline void run_sums_add(struct run_sums *sums, uint32_t run, double value)
{
    if (run != sums->run)
        *sums = (struct run_sums){run, 0, sums->sum + sums->latest,
                                  sums->squares + sums->latest * sums->latest};
    sums->latest += value;
}

/* The variance between this many runs, of which those that added nothing had 0. */
static inline double run_sums_variance(const struct run_sums *sums, uint32_t runs)
{
    double sum = sums->sum + sums->latest;
    double spread = sums->squares + sums->latest * sums->latest - sum * sum / PK_MAX(runs, 1);
    return runs > 1 && spread > 0 ? spread / (runs - 1) : 0;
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
