#include "causes.h"

#include "diff.h"
#include "edits.h"

/* Two runs of one build differ by more than sampling explains, so small changes are not told. */
#define LEAST_SHARE_OF_TOTAL 0.02
#define LEAST_GROWTH 0.1
/* A lesser cause, a callee or a part is told if it has this much of the greater one's gain. */
#define NOTABLE 0.1
#define MOST 0.5
#define NEARLY_ALL 0.95
#define FAR_MORE 4

enum {
    MOST_CAUSES = 3,
    MOST_PARTS = 3,
    MOST_CALLERS = 6,
    MOST_STEPS = 32
};

typedef PK_VECTOR(pk_cause) cause_list;

static double gain_of(const struct growth *growth, uint32_t subject)
{
    return growth_gain(growth, growth->subjects.rows[subject].inclusive);
}

/* Waits are judged against the whole run, or a few more preemptions would count as a cause. */
static double least_gain(const struct growth *growth)
{
    const struct report *report = growth->report;
    const pk_event *compared = &report->events[growth->comparison->before];
    double whole = PK_MAX(growth->total.of[BEFORE], growth->total.of[AFTER]);
    PK_EACH_ROW (pk_event, event, report->shared.events)
        if (compared->flags & PK_EVENT_EXACT && event->unit == compared->unit &&
            !strcmp(event->unit, "ns") && event->flags & PK_EVENT_SAMPLED &&
            !(event->flags & PK_EVENT_EXACT))
            whole = PK_MAX(whole, growth->unit[BEFORE] * (double)event->shown.total);
    return LEAST_SHARE_OF_TOTAL * whole;
}

static bool stands_out(const struct growth *growth, struct amount amount, double least)
{
    double gain = growth_gain(growth, amount);
    return gain >= least && gain >= LEAST_GROWTH * PK_MIN(amount.of[BEFORE], amount.of[AFTER]) &&
           growth_is_sure(growth, amount);
}

/* The deepest subject that has most of the largest gain; or PK_NONE. */
static uint32_t deepest_holder(const struct growth *growth, double least)
{
    double largest = 0;
    PK_EACH (subject, &growth->subjects)
        if (stands_out(growth, subject->inclusive, least))
            largest = PK_MAX(largest, growth_gain(growth, subject->inclusive));
    const struct subject *deepest = NULL;
    PK_EACH (subject, &growth->subjects)
        if (stands_out(growth, subject->inclusive, PK_MAX(least, MOST * largest)) &&
            (!deepest || subject->depth > deepest->depth))
            deepest = subject;
    return deepest ? (uint32_t)(deepest - growth->subjects.rows) : PK_NONE;
}

/* Several changes under one function are causes of their own. */
static uint32_t descend(const struct growth *growth, uint32_t subject, double least)
{
    for (int step = 0; step < MOST_STEPS; step++) {
        PK_AUTO_TABLE share_table callees = growth_break_down(growth, subject, BY_OWN_CALLEE);
        const struct share *callee = growth_largest(growth, &callees);
        const struct share *self =
            pk_table_find(&callees, &(struct share){.key.subject = PK_NONE}.key);
        double gain = gain_of(growth, subject),
               own_gain = self ? growth_gain(growth, self->amount) : 0;
        if (!callee ||
            !stands_out(growth, callee->amount, PK_MAX(least, PK_MAX(own_gain, NOTABLE * gain))) ||
            growth->subjects.rows[callee->key.subject].depth <=
                growth->subjects.rows[subject].depth ||
            !stands_out(growth, growth->subjects.rows[callee->key.subject].inclusive, least) ||
            (growth_gain(growth, callee->amount) <= MOST * gain && growth_is_even(growth, subject)))
            break;
        subject = callee->key.subject;
    }
    return subject;
}

/* Whether a subject's other callers use it as much as ever, which shows that it is no slower. */
static bool is_steady_elsewhere(const struct growth *growth, uint32_t subject,
                                struct amount through_caller)
{
    struct amount rest = growth->subjects.rows[subject].inclusive, expected;
    int less = growth->sign > 0 ? BEFORE : AFTER;
    for (int side = BEFORE; side <= AFTER; side++)
        rest.of[side] -= through_caller.of[side];
    if (!through_caller.of[less])
        return rest.of[less] > 0 && !growth_is_sure(growth, rest);
    /* What they would have, had it become slower for all, against what they have. */
    expected.of[less] = rest.of[!less];
    expected.of[!less] = rest.of[less] * through_caller.of[!less] / through_caller.of[less];
    return !growth_is_sure(growth, rest) && stands_out(growth, expected, 0);
}

/* Such a function grows evenly whether it is called more, or calls more itself. */
static bool only_passes_on(const struct growth *growth, uint32_t subject)
{
    PK_AUTO_TABLE share_table callees = growth_break_down(growth, subject, BY_OWN_CALLEE);
    const struct share *callee = growth_largest(growth, &callees);
    const double *whole = growth->subjects.rows[subject].inclusive.of;
    return callee && callee->amount.of[BEFORE] + callee->amount.of[AFTER] >
                         NEARLY_ALL * (whole[BEFORE] + whole[AFTER]);
}

static uint32_t climb(const struct growth *growth, uint32_t subject, double least)
{
    for (int step = 0; step < MOST_STEPS; step++) {
        PK_AUTO_TABLE share_table callers = growth_break_down(growth, subject, BY_OWN_CALLER);
        const struct share *caller = growth_largest(growth, &callers);
        if (!caller || growth_gain(growth, caller->amount) <= MOST * gain_of(growth, subject) ||
            !stands_out(growth, growth->subjects.rows[caller->key.subject].inclusive, least))
            break;
        enum edit edit = edits_judge(growth, subject);
        bool may_be_used_more = edit == NOT_EDITED || (edit == MAY_BE_EDITED &&
                                                       !(step && only_passes_on(growth, subject)));
        if (edit == EDITED || !(is_steady_elsewhere(growth, subject, caller->amount) ||
                                (may_be_used_more && growth_is_even(growth, subject))))
            break;
        subject = caller->key.subject;
    }
    return subject;
}

static int by_run(const void *left, const void *right, void *report)
{
    return PK_COMPARE(pk_report_thread(report, (*(const pk_weight *const *)left)->thread)->run,
                      pk_report_thread(report, (*(const pk_weight *const *)right)->thread)->run);
}

/* The change of a subject, with the noise that a row would have. `callee` chooses a part of it. */
static pk_change change_of(struct report *report, const struct growth *growth, uint32_t subject,
                           const uint32_t *callee)
{
    const pk_report *shared = &report->shared;
    PK_AUTO_FREE pk_cell *cells = pk_allocate(shared->events.count, sizeof *cells);
    PK_AUTO_FREE struct run_sums *runs = pk_allocate(shared->events.count, sizeof *runs);
    PK_EACH (row, &growth->weights) {
        const pk_weight *weight = *row;
        pk_walk walk = pk_walk_start(shared, weight->stack);
        uint32_t called, run = pk_report_thread(shared, weight->thread)->run;
        if (!growth_find(growth, &walk, subject, &called) || (callee && called != *callee))
            continue;
        pk_cell *cell = &cells[weight->event];
        cell->self = cell->inclusive += weight->weight;
        /* A wait that is measured weighs as many samples as the clock would have taken of it. */
        double period = diff_variance_of_weight(report, weight->event);
        bool has_waits = report->events[weight->event].flags & PK_EVENT_EXTENDS_PREVIOUS && period;
        cell->inclusive_samples += weight->samples;
        cell->samples = cell->inclusive_samples =
            has_waits ? (uint64_t)((double)cell->self / period) + 1 : cell->inclusive_samples;
        if (report->run_totals)
            run_sums_add(&runs[weight->event], report, run,
                         report_unit_of_run(report, run, weight->event) * (double)weight->weight);
    }
    pk_array changes = diff_changes(
        report, &(struct item_sums){.cells = cells, .by_run = report->run_totals ? runs : NULL});
    return *PK_ROW(
        pk_change, changes,
        (uint32_t)(growth->comparison - (const pk_comparison *)shared->comparisons.rows));
}

static int by_gain(const void *left, const void *right, void *growth)
{
    return PK_COMPARE(growth_gain(growth, ((const struct share *)right)->amount),
                      growth_gain(growth, ((const struct share *)left)->amount));
}

static pk_array parts_of(struct report *report, struct growth *growth, uint32_t subject)
{
    PK_AUTO_TABLE share_table callees = growth_break_down(growth, subject, BY_CALLEE);
    qsort_r(callees.rows, callees.count, sizeof *callees.rows, by_gain, growth);
    PK_AUTO_VECTOR PK_VECTOR(pk_cause_part) parts = {0};
    PK_EACH (callee, &callees) {
        uint32_t called = callee->key.subject;
        if (parts.count < MOST_PARTS &&
            growth_gain(growth, callee->amount) >= NOTABLE * gain_of(growth, subject))
            pk_push(&parts,
                    (pk_cause_part){called == PK_NONE ? PK_NONE
                                                      : growth->subjects.rows[called].function,
                                    .change = change_of(report, growth, subject, &called)});
    }
    return report_keep(report, PK_ARRAY_OF(&parts));
}

static pk_array callers_of(const struct report *report, const struct growth *growth,
                           uint32_t subject)
{
    PK_AUTO_VECTOR pk_indexes path = {0};
    while (path.count < MOST_CALLERS) {
        PK_AUTO_TABLE share_table callers = growth_break_down(growth, subject, BY_OWN_CALLER);
        const struct share *caller = growth_largest(growth, &callers);
        if (!caller || growth_gain(growth, caller->amount) <= 0)
            break;
        subject = caller->key.subject;
        pk_push(&path, growth->subjects.rows[subject].function);
    }
    return report_keep(report, PK_ARRAY_OF(&path));
}

static double gain_of_cause(const pk_cause *cause)
{
    return __builtin_fabs(cause->change.after - cause->change.before);
}

static int by_size(const void *left, const void *right)
{
    return PK_COMPARE(gain_of_cause(right), gain_of_cause(left));
}

static bool makes_new_call(const pk_cause *cause)
{
    return cause->parts.count &&
           PK_ROW(pk_cause_part, cause->parts, 0)->change.flags & PK_CHANGE_ONLY_AFTER;
}

/* A wait that is new makes other threads wait longer, as for its thread's end. So it comes first.
 */
static int by_novelty(const void *left, const void *right)
{
    int order = makes_new_call(right) - makes_new_call(left);
    return order ? order : by_size(left, right);
}

static bool is_of_waits(const struct report *report, uint32_t comparison)
{
    return strcmp(
               report->events[PK_ROW(pk_comparison, report->shared.comparisons, comparison)->before]
                   .name,
               "off-cpu") == 0;
}

static void find_in_direction(struct report *report, struct growth *growth, uint32_t comparison,
                              cause_list *causes)
{
    if (report->run_totals && growth->weights.count)
        qsort_r(growth->weights.rows, growth->weights.count, sizeof *growth->weights.rows, by_run,
                &report->shared);
    double least = least_gain(growth), explained = 0;
    PK_AUTO_VECTOR cause_list found = {0};
    for (int round = 0; round < MOST_CAUSES; round++) {
        growth_sum(growth);
        uint32_t subject = deepest_holder(growth, least);
        if (subject == PK_NONE)
            break;
        subject = climb(growth, descend(growth, subject, least), least);
        pk_cause cause = {comparison, growth->subjects.rows[subject].function,
                          .change = change_of(report, growth, subject, NULL)};
        if (!(cause.change.flags & PK_CHANGE_NOISE)) {
            cause.flags = !is_of_waits(report, comparison) && growth_is_even(growth, subject) &&
                                  edits_judge(growth, subject) != EDITED
                              ? PK_CAUSE_EVEN
                              : 0;
            cause.parts = parts_of(report, growth, subject);
            cause.callers = callers_of(report, growth, subject);
            explained += gain_of_cause(pk_push(&found, cause));
            least = PK_MAX(least, NOTABLE * gain_of_cause(&cause));
        }
        growth_remove(growth, subject);
    }
    pk_sort(&found, is_of_waits(report, comparison) ? by_novelty : by_size);
    PK_EACH (cause, &found)
        pk_push(causes, *cause)->share =
            gain_of_cause(cause) / PK_MAX(explained, growth_gain(growth, growth->total));
}

/* Wall time and the count of switches would tell again what CPU time and waits have told. */
static bool repeats_others(const struct report *report, const pk_comparison *comparison)
{
    return comparison->before != report->ranking_event &&
           report->events[comparison->before].flags &
               (PK_EVENT_EXTENDS_PREVIOUS | PK_EVENT_SWITCH_OUT | PK_EVENT_PART);
}

/* How much of a change in waits is sleep, and not the lack of a CPU on a busier machine. */
static double share_of_sleep(const struct report *report, uint32_t waits)
{
    const pk_comparison *comparison = PK_ROW(pk_comparison, report->shared.comparisons, waits);
    double change = (double)report->events[comparison->after].total -
                    (double)report->events[comparison->before].total;
    double runnable = 0;
    PK_EACH_ROW (pk_event, event, report->shared.events)
        if (event->flags & PK_EVENT_PART && !strcmp(event->name, "runnable"))
            runnable += (event->side == PK_SIDE_AFTER ? 1 : -1) * (double)event->total;
    return change ? 1 - PK_MIN(PK_MAX(runnable / change, 0), 1) : 1;
}

/*
 * Slower code makes others wait, and code that has slept runs a little slower. So waits go before
 * the running code only if they are new, or if that has not changed by much.
 */
static void put_waits_first_if_they_lead(const struct report *report, cause_list *causes)
{
    uint32_t first = 0;
    while (first < causes->count && !is_of_waits(report, causes->rows[first].comparison))
        first++;
    if (!first || first == causes->count)
        return;
    const pk_cause *running = causes->rows, *waiting = &causes->rows[first];
    const pk_event *event =
        &report->events[PK_ROW(pk_comparison, report->shared.comparisons, running->comparison)
                            ->before];
    bool is_slight =
        gain_of_cause(running) < MOST * PK_MIN(running->change.before, running->change.after);
    double sleep = share_of_sleep(report, waiting->comparison);
    double slept = sleep * gain_of_cause(waiting);
    bool outweighs = strcmp(event->unit, "ns") != 0 ? sleep > MOST : slept > gain_of_cause(running);
    if (!(makes_new_call(waiting) && outweighs) &&
        !(is_slight && slept > FAR_MORE * gain_of_cause(running)))
        return;
    for (uint32_t to = 0;
         first < causes->count && is_of_waits(report, causes->rows[first].comparison);
         first++, to++) {
        pk_cause moved = causes->rows[first];
        memmove(causes->rows + to + 1, causes->rows + to, (first - to) * sizeof moved);
        causes->rows[to] = moved;
    }
}

void causes_find(struct report *report)
{
    pk_array comparisons = report->shared.comparisons;
    if (!comparisons.count || report_has_flag(report, PK_VIEW_BRANCH))
        return;
    PK_AUTO(growth_deinit) struct growth growth;
    growth_init(&growth, report);
    PK_AUTO_VECTOR cause_list causes = {0};
    for (uint32_t i = 0; i < comparisons.count; i++) {
        const pk_comparison *comparison = PK_ROW(pk_comparison, comparisons, i);
        for (int sign = 1; sign >= -1 && !repeats_others(report, comparison); sign -= 2) {
            growth_begin(&growth, comparison, sign);
            find_in_direction(report, &growth, i, &causes);
        }
    }
    put_waits_first_if_they_lead(report, &causes);
    report->shared.causes = report_keep(report, PK_ARRAY_OF(&causes));
}
