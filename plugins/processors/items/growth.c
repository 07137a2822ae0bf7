#include "growth.h"

#include "diff.h"

#include <math.h>

/* A function changed evenly if no part's share of it moved by more than this, beyond noise. */
#define EVEN_TOLERANCE 0.15
#define EVEN_SIGMAS 3
#define LEAST_TELLING_SAMPLES 10

void growth_init(struct growth *growth, const struct report *report)
{
    const pk_report *shared = &report->shared;
    *growth = (struct growth){report, .subject_of_function =
                                          pk_allocate(shared->functions.count, sizeof(uint32_t))};
    bool has_own = false;
    for (uint32_t i = 0; i < shared->functions.count; i++) {
        const pk_function *function = pk_report_function(shared, i);
        struct subject wanted = {.key.name = function->name};
        const pk_module *module = pk_report_module(shared, function->module);
        /* The user's two builds may have two names, as app-old and app-new. */
        if (!(function->flags & PK_FUNCTION_OWN) || function->flags & PK_FUNCTION_UNNAMED)
            wanted.key.module = report_has_key(report, PK_KEY_DSO) ? module->name : NULL;
        uint32_t index = growth->subject_of_function[i] =
            pk_table_intern(&growth->subjects, &wanted.key, NULL);
        struct subject *subject = &growth->subjects.rows[index];
        subject->function = i;
        /* A name that is made of an address means other code in each build. */
        has_own |= subject->is_own |=
            function->flags & PK_FUNCTION_OWN && !(function->flags & PK_FUNCTION_UNNAMED);
    }
    PK_EACH (subject, &growth->subjects) {
        const pk_function *function = pk_report_function(shared, subject->function);
        uint32_t kind = pk_report_module(shared, function->module)->identity.kind;
        subject->is_own |= !has_own && kind != PK_MODULE_KERNEL &&
                           kind != PK_MODULE_KERNEL_MODULE &&
                           !(function->flags & (PK_FUNCTION_UNNAMED | PK_FUNCTION_MARKER));
    }
}

void growth_deinit(struct growth *growth)
{
    pk_table_clear(&growth->subjects);
    pk_vector_clear(&growth->weights);
    free(growth->subject_of_function);
}

static void add(const struct growth *growth, struct amount *amount, const pk_weight *weight)
{
    int side = growth_side(growth, weight);
    amount->of[side] += growth->unit[side] * (double)weight->weight;
}

void growth_begin(struct growth *growth, const pk_comparison *comparison, double sign)
{
    const struct report *report = growth->report;
    growth->comparison = comparison;
    growth->sign = sign;
    for (int side = BEFORE; side <= AFTER; side++) {
        uint32_t event = side == AFTER ? comparison->after : comparison->before;
        double base = (double)report->events[event].base;
        growth->unit[side] = report_has_flag(report, PK_VIEW_DIFF_SHARES) && base ? 100 / base : 1;
        growth->variance[side] = growth->unit[side] * diff_variance_of_weight(report, event);
    }
    growth->weights.count = 0;
    growth->total = (struct amount){0};
    PK_EACH_ROW (pk_weight, weight, report->shared.weights)
        if (weight->event == comparison->before || weight->event == comparison->after)
            add(growth, &growth->total, *pk_push(&growth->weights, weight));
}

bool growth_is_sure(const struct growth *growth, struct amount amount)
{
    double variance =
        amount.of[BEFORE] * growth->variance[BEFORE] + amount.of[AFTER] * growth->variance[AFTER];
    return growth_gain(growth, amount) > growth->comparison->sigmas * sqrt(variance);
}

void growth_sum(struct growth *growth)
{
    const pk_report *report = &growth->report->shared;
    PK_EACH (subject, &growth->subjects) {
        subject->inclusive = (struct amount){0};
        subject->depth = subject->last_stack = UINT32_MAX;
    }
    PK_AUTO_VECTOR pk_indexes own = {0};
    for (uint32_t i = 0; i < growth->weights.count; i++) {
        own.count = 0;
        for (pk_walk walk = pk_walk_start(report, growth->weights.rows[i]->stack);
             pk_walk_next(&walk);)
            if (growth->subjects.rows[growth->subject_of_function[walk.line->function]].is_own)
                pk_push(&own, growth->subject_of_function[walk.line->function]);
        for (uint32_t depth = 0; depth < own.count; depth++) {
            struct subject *subject = &growth->subjects.rows[own.rows[own.count - 1 - depth]];
            if (subject->last_stack == i)
                continue;
            subject->last_stack = i;
            subject->depth = PK_MIN(subject->depth, depth);
            add(growth, &subject->inclusive, growth->weights.rows[i]);
        }
    }
}

static bool find(const struct growth *growth, pk_walk *walk, uint32_t subject, bool own_only,
                 uint32_t *callee)
{
    for (*callee = PK_NONE; pk_walk_next(walk);) {
        uint32_t here = growth->subject_of_function[walk->line->function];
        if (here == subject)
            return true;
        if (!own_only || growth->subjects.rows[here].is_own)
            *callee = here;
    }
    return false;
}

bool growth_find(const struct growth *growth, pk_walk *walk, uint32_t subject, uint32_t *callee)
{
    return find(growth, walk, subject, false, callee);
}

/* The own code that called the outermost call of a subject, from a walk that is at one of them. */
static uint32_t own_caller(const struct growth *growth, pk_walk *walk, uint32_t subject)
{
    uint32_t caller = PK_NONE;
    while (pk_walk_next(walk)) {
        uint32_t here = growth->subject_of_function[walk->line->function];
        if (here == subject)
            caller = PK_NONE;
        else if (caller == PK_NONE && growth->subjects.rows[here].is_own)
            caller = here;
    }
    return caller;
}

share_table growth_break_down(const struct growth *growth, uint32_t subject, enum breakdown by)
{
    share_table shares = {0};
    PK_EACH (weight, &growth->weights) {
        pk_walk walk = pk_walk_start(&growth->report->shared, (*weight)->stack);
        struct share wanted = {0};
        if (!find(growth, &walk, subject, by == BY_OWN_CALLEE, &wanted.key.subject))
            continue;
        if (by == BY_CALL && walk.function->start_line && walk.line->line)
            wanted.key.line = walk.line->line - walk.function->start_line + 1;
        if (by == BY_OWN_CALLER)
            wanted.key.subject = own_caller(growth, &walk, subject);
        add(growth, &pk_table_put(&shares, &wanted.key, NULL)->amount, *weight);
    }
    return shares;
}

const struct share *growth_largest(const struct growth *growth, const share_table *shares)
{
    const struct share *largest = NULL;
    PK_EACH (share, shares)
        if (share->key.subject != PK_NONE &&
            (!largest || growth_gain(growth, share->amount) > growth_gain(growth, largest->amount)))
            largest = share;
    return largest;
}

bool growth_is_even(const struct growth *growth, uint32_t subject)
{
    struct amount whole = growth->subjects.rows[subject].inclusive;
    double uncertainty = 0; /* the sum of 1 / samples */
    for (int side = BEFORE; side <= AFTER; side++) {
        if (whole.of[side] <= LEAST_TELLING_SAMPLES * growth->variance[side])
            return false;
        uncertainty += growth->variance[side] / whole.of[side];
    }
    PK_AUTO_TABLE share_table shares = growth_break_down(growth, subject, BY_CALL);
    PK_EACH (share, &shares) {
        const double *part = share->amount.of;
        double pooled = (part[BEFORE] + part[AFTER]) / (whole.of[BEFORE] + whole.of[AFTER]);
        double moved = fabs(part[AFTER] / whole.of[AFTER] - part[BEFORE] / whole.of[BEFORE]);
        if (moved >
            EVEN_TOLERANCE + EVEN_SIGMAS * sqrt(PK_MAX(pooled * (1 - pooled), 0) * uncertainty))
            return false;
    }
    return true;
}

void growth_remove(struct growth *growth, uint32_t subject)
{
    uint32_t kept = 0;
    PK_EACH (weight, &growth->weights) {
        pk_walk walk = pk_walk_start(&growth->report->shared, (*weight)->stack);
        if (!growth_find(growth, &walk, subject, &(uint32_t){0}))
            growth->weights.rows[kept++] = *weight;
    }
    growth->weights.count = kept;
}
