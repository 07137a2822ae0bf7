/*
 * How the functions of a diff grew, in one comparison. The two builds of a function are one
 * subject here: they join by name and module, as rows do.
 */
#ifndef PROFKIT_ITEMS_GROWTH_H
#define PROFKIT_ITEMS_GROWTH_H

#include "report.h"

enum {
    BEFORE,
    AFTER
};

/* Weights, or percentages if the diff compares shares. */
struct amount {
    double of[2];
};

struct subject {
    struct {
        const char *name;
        const char *module;
    } key;
    uint32_t function; /* one of the report's */
    bool is_own;
    /* These are of the last growth_sum(). */
    struct amount inclusive;
    uint32_t depth; /* the least that it has in any stack */
    uint32_t last_stack;
};

/* The stacks in which a subject goes on in the same way. */
struct share {
    struct {
        uint32_t subject; /* the neighbour; PK_NONE if there is none */
        uint32_t line;    /* of the call, from the function's start; only with BY_CALL */
    } key;
    struct amount amount;
};

typedef PK_TABLE(struct share) share_table;

enum breakdown {
    BY_CALLEE,
    BY_CALL,
    BY_OWN_CALLEE, /* the nearest own code, whatever libraries lie between */
    BY_OWN_CALLER
};

struct growth {
    const struct report *report;
    PK_TABLE(struct subject) subjects;
    uint32_t *subject_of_function;
    /* These are of the last growth_begin(). */
    const pk_comparison *comparison;
    double sign; /* -1 to look for what shrank */
    double unit[2];
    double variance[2];                   /* of each unit of an amount */
    PK_VECTOR(const pk_weight *) weights; /* those that no cause has taken yet */
    struct amount total;
};

void growth_init(struct growth *growth, const struct report *report);
void growth_deinit(struct growth *growth);

void growth_begin(struct growth *growth, const pk_comparison *comparison, double sign);

static inline double growth_gain(const struct growth *growth, struct amount amount)
{
    return growth->sign * (amount.of[AFTER] - amount.of[BEFORE]);
}

static inline int growth_side(const struct growth *growth, const pk_weight *weight)
{
    return weight->event == growth->comparison->after;
}

/* Whether it gained more than sampling explains. */
bool growth_is_sure(const struct growth *growth, struct amount amount);

/* Sets each subject's inclusive amount. */
void growth_sum(struct growth *growth);

/* Moves a walk to the innermost call of a subject, and sets what that called. False if it has none.
 */
bool growth_find(const struct growth *growth, pk_walk *walk, uint32_t subject, uint32_t *callee);

/* Divides a subject's inclusive amount. The caller clears the result. */
share_table growth_break_down(const struct growth *growth, uint32_t subject, enum breakdown by);

/* The share with a neighbour that gained most, or NULL. */
const struct share *growth_largest(const struct growth *growth, const share_table *shares);

/* Whether all the lines and calls of a subject changed by the same factor, as far as one can tell.
 */
bool growth_is_even(const struct growth *growth, uint32_t subject);

/* Takes away the stacks that have this subject. */
void growth_remove(struct growth *growth, uint32_t subject);

#endif
