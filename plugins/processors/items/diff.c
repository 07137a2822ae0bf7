#include "diff.h"

#include <math.h>

#define LEAST_SIGMAS 3.0
/* The chance that a diff of two equal runs marks any row is about one in this many. */
#define FALSE_ALARM_ODDS 20
/* A row with fewer samples cannot stray beyond the least margin. */
#define LEAST_TELLING_SAMPLES 9

/* A figure of one side. */
struct measure {
    double value;
    double variance;     /* from sampling */
    double run_variance; /* of one run's figure, among several */
    struct side side;
};

/* `exact` is the part of the weight and samples that has no sampling noise. */
static struct measure measure(const struct report *report, const pk_event *event, pk_cell all,
                              pk_cell exact, const struct run_sums *by_run, bool as_share)
{
    double unit = !as_share ? 1 : event->base ? 100 / (double)event->base : 0;
    struct measure result = {unit * (double)all.self, .side = report->sides[event->side]};
    double sampled = unit * ((double)all.self - (double)exact.self);
    if (all.samples > exact.samples && !(event->flags & PK_EVENT_EXACT))
        result.variance = sampled * sampled / (double)(all.samples - exact.samples) *
                          (as_share ? 1 - result.value / 100 : 1);
    /* A run's share stands for itself, but its weight is one of `runs` parts of the value. */
    if (by_run)
        result.run_variance = run_sums_variance(by_run, result.side) *
                              (as_share ? 1 : (double)result.side.runs * result.side.runs);
    return result;
}

/* A side of one run is taken to vary as the runs of the other do. */
static double variance_of(struct measure own, struct measure other)
{
    double between_runs =
        (own.side.sources > 1 ? own : other).run_variance / PK_MAX(own.side.runs, 1);
    return PK_MAX(own.variance, between_runs);
}

static pk_change compare(struct measure before, struct measure after, double sigmas)
{
    pk_change change = {
        .before = before.value,
        .after = after.value,
        .margin = sigmas * sqrt(variance_of(before, after) + variance_of(after, before)),
    };
    if (fabs(after.value - before.value) <= change.margin)
        change.flags |= PK_CHANGE_NOISE;
    if (before.value > 0 && after.value == 0)
        change.flags |= PK_CHANGE_ONLY_BEFORE;
    if (after.value > 0 && before.value == 0)
        change.flags |= PK_CHANGE_ONLY_AFTER;
    return change;
}

/* `cpu-clock` from root and `cpu-clock:u` from an ordinary user are still worth comparing. */
static bool are_comparable(const pk_event *a, const pk_event *b, bool loosely)
{
    size_t length = strcspn(a->name, ":");
    bool modifiers_differ = length == strcspn(b->name, ":") && !strncmp(a->name, b->name, length) &&
                            (!a->name[length] || !b->name[length]);
    return a->unit == b->unit && a->scale == b->scale && !a->status && !b->status &&
           !((a->flags ^ b->flags) & PK_EVENT_SIMULATED) &&
           (loosely ? modifiers_differ : a->name == b->name);
}

static uint32_t partner_of(const struct report *report, const pk_event *before)
{
    for (int loosely = 0; loosely < 2; loosely++)
        for (uint32_t i = 0; i < report->shared.events.count; i++)
            if (report->events[i].side == PK_SIDE_AFTER &&
                are_comparable(before, &report->events[i], loosely))
                return i;
    return PK_NONE;
}

static pk_error *nothing_in_common(const struct report *report)
{
    PK_AUTO_VECTOR pk_scratch sides = {0};
    PK_EACH_ROW (pk_event, event, report->shared.events)
        pk_text_append(&sides, "%s%s (%s)", sides.count ? ", " : "", event->name,
                       event->side == PK_SIDE_BEFORE ? "before" : "after");
    return pk_fail("the two sides have no event in common: %s; record both with the same -e",
                   sides.rows);
}

static bool has_exact_part(const pk_event *event, uint32_t index)
{
    return event->flags & PK_EVENT_EXTENDS_PREVIOUS && index && event[-1].flags & PK_EVENT_EXACT;
}

double diff_variance_of_weight(const struct report *report, uint32_t index)
{
    const pk_event *event = &report->events[index];
    pk_shown exact = has_exact_part(event, index) ? event[-1].shown : (pk_shown){0};
    if (event->flags & PK_EVENT_EXACT || event->shown.samples <= exact.samples ||
        event->shown.total < exact.total)
        return 0;
    return (double)(event->shown.total - exact.total) /
           (double)(event->shown.samples - exact.samples);
}

static void sum_runs(struct report *report)
{
    const pk_report *shared = &report->shared;
    report->run_totals =
        report_allocate(report, (size_t)report->run_count * shared->events.count, sizeof(double));
    report->runs_of_source = report_allocate(report, report->run_count, sizeof(uint32_t));
    PK_EACH_ROW (pk_thread, thread, shared->threads)
        report->runs_of_source[thread->run] = thread->runs;
    PK_EACH_ROW (pk_weight, row, shared->weights)
        report->run_totals[pk_report_thread(shared, row->thread)->run * shared->events.count +
                           row->event] += (double)row->weight;
}

static struct measure measure_total(const struct report *report, uint32_t index)
{
    const pk_event *event = &report->events[index];
    pk_shown exact = has_exact_part(event, index) ? event[-1].shown : (pk_shown){0};
    struct run_sums by_run = {0};
    for (uint32_t run = 0; report->run_totals && run < report->run_count; run++)
        run_sums_add(&by_run, report, run,
                     report->run_totals[run * report->shared.events.count + index]);
    return measure(report, event, (pk_cell){event->shown.samples, .self = event->shown.total},
                   (pk_cell){exact.samples, .self = exact.total}, &by_run, false);
}

pk_error *diff_pair_events(struct report *report)
{
    pk_report *shared = &report->shared;
    if (!shared->events.count || report->events[0].side == PK_SIDE_NONE)
        return NULL;
    if (report->sides[PK_SIDE_BEFORE].sources + report->sides[PK_SIDE_AFTER].sources > 2)
        sum_runs(report);
    pk_comparison *rows = report_allocate(report, shared->events.count, sizeof *rows);
    uint32_t count = 0;
    PK_EACH_ROW (uint32_t, index, shared->shown_events) {
        const pk_event *before = &report->events[*index];
        uint32_t partner = before->side == PK_SIDE_BEFORE ? partner_of(report, before) : PK_NONE;
        if (partner == PK_NONE)
            continue;
        rows[count++] = (pk_comparison){
            .before = *index,
            .after = partner,
            .total = compare(measure_total(report, *index), measure_total(report, partner),
                             LEAST_SIGMAS),
            .sigmas = LEAST_SIGMAS,
        };
    }
    shared->comparisons = (pk_array){rows, count, sizeof *rows};
    return count ? NULL : nothing_in_common(report);
}

void diff_allow_for_rows(struct report *report, const sum_list *all_sums)
{
    pk_comparison *rows = (pk_comparison *)report->shared.comparisons.rows;
    for (uint32_t i = 0; i < report->shared.comparisons.count; i++) {
        uint64_t odds = FALSE_ALARM_ODDS;
        PK_EACH (sums, all_sums)
            if (report_samples(report, &(*sums)->cells[rows[i].before]) +
                    report_samples(report, &(*sums)->cells[rows[i].after]) >=
                LEAST_TELLING_SAMPLES)
                odds += FALSE_ALARM_ODDS;
        /* A normal deviate exceeds sqrt(2 ln n) less than once in n times. */
        double sigmas = sqrt(2 * M_LN2 * (63 - __builtin_clzll(odds)));
        rows[i].sigmas = PK_MAX(sigmas, LEAST_SIGMAS);
    }
}

static pk_cell ranked_part(const struct report *report, const pk_cell *cell)
{
    return (pk_cell){report_samples(report, cell), .self = report_weight(report, cell)};
}

static struct measure measure_item(const struct report *report, const struct item_sums *sums,
                                   uint32_t index)
{
    const pk_event *event = &report->events[index];
    pk_cell exact =
        has_exact_part(event, index) ? ranked_part(report, &sums->cells[index - 1]) : (pk_cell){0};
    return measure(report, event, ranked_part(report, &sums->cells[index]), exact,
                   sums->by_run ? &sums->by_run[index] : NULL,
                   report_has_flag(report, PK_VIEW_DIFF_SHARES));
}

pk_array diff_changes(struct report *report, const struct item_sums *sums)
{
    pk_array comparisons = report->shared.comparisons;
    pk_change *changes = report_allocate(report, comparisons.count, sizeof *changes);
    for (uint32_t i = 0; i < comparisons.count; i++) {
        const pk_comparison *comparison = PK_ROW(pk_comparison, comparisons, i);
        changes[i] = compare(measure_item(report, sums, comparison->before),
                             measure_item(report, sums, comparison->after), comparison->sigmas);
    }
    return (pk_array){changes, comparisons.count, sizeof *changes};
}

uint32_t diff_comparison_of(const pk_report *report, uint32_t event)
{
    for (uint32_t i = 0; i < report->comparisons.count; i++)
        if (PK_ROW(pk_comparison, report->comparisons, i)->before == event)
            return i;
    return 0;
}

double diff_rank(const struct report *report, pk_array changes)
{
    uint32_t index = diff_comparison_of(&report->shared, report->ranking_event);
    const pk_change *change = PK_ROW(pk_change, changes, index);
    return fabs(change->after - change->before);
}
