#include "report/diff.h"

#include <math.h>

#define LEAST_SIGMAS 3.0
/* The chance that a diff of two equal runs marks any row is about one in this many. */
#define FALSE_ALARM_ODDS 20
/* A row with fewer samples cannot stray beyond the least margin. */
#define LEAST_TELLING_SAMPLES 9
/* A row fails a check only if its growth is at least this share of the earlier total. */
#define LEAST_FAILING_SHARE 0.01

struct measure {
    double value;
    double variance;
};

static struct measure measure(const pk_event *event, uint64_t weight, uint64_t samples,
                              bool as_share)
{
    double share = event->base ? (double)weight / (double)event->base : 0;
    struct measure result = {.value = as_share ? 100 * share : (double)weight};
    if (samples && !(event->flags & PK_EVENT_EXACT))
        result.variance =
            result.value * result.value / (double)samples * (as_share ? 1 - share : 1);
    return result;
}

static pk_change compare(struct measure before, struct measure after, double sigmas)
{
    pk_change change = {
        .before = before.value,
        .after = after.value,
        .margin = sigmas * sqrt(before.variance + after.variance),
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
    return a->unit == b->unit && !a->status && !b->status &&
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

pk_error *diff_pair_events(struct report *report)
{
    pk_report *shared = &report->shared;
    if (!shared->events.count || report->events[0].side == PK_SIDE_NONE)
        return NULL;
    pk_comparison *rows = report_allocate(report, shared->events.count, sizeof *rows);
    uint32_t count = 0;
    PK_EACH_ROW (uint32_t, index, shared->shown_events) {
        const pk_event *before = &report->events[*index];
        uint32_t partner = before->side == PK_SIDE_BEFORE ? partner_of(report, before) : PK_NONE;
        if (partner == PK_NONE)
            continue;
        const pk_event *after = &report->events[partner];
        rows[count++] = (pk_comparison){
            .before = *index,
            .after = partner,
            .total = compare(measure(before, before->total, before->samples, false),
                             measure(after, after->total, after->samples, false), LEAST_SIGMAS),
            .sigmas = LEAST_SIGMAS,
        };
    }
    shared->comparisons = (pk_array){rows, count, sizeof *rows};
    return count ? NULL : nothing_in_common(report);
}

static uint64_t samples_in(const struct report *report, const pk_cell *cell)
{
    return report_has_flag(report, PK_VIEW_CHILDREN) ? cell->inclusive_samples : cell->samples;
}

void diff_allow_for_rows(struct report *report, const tally_table *tallies)
{
    pk_comparison *rows = (pk_comparison *)report->shared.comparisons.rows;
    for (uint32_t i = 0; i < report->shared.comparisons.count; i++) {
        uint64_t odds = FALSE_ALARM_ODDS;
        PK_EACH (tally, tallies)
            if (samples_in(report, &tally->cells[rows[i].before]) +
                    samples_in(report, &tally->cells[rows[i].after]) >=
                LEAST_TELLING_SAMPLES)
                odds += FALSE_ALARM_ODDS;
        /* A normal deviate exceeds sqrt(2 ln n) less than once in n times. */
        double sigmas = sqrt(2 * M_LN2 * (63 - __builtin_clzll(odds)));
        rows[i].sigmas = PK_MAX(sigmas, LEAST_SIGMAS);
    }
}

pk_array diff_changes(struct report *report, const pk_cell *cells)
{
    pk_array comparisons = report->shared.comparisons;
    bool as_share = report_has_flag(report, PK_VIEW_DIFF_SHARES);
    pk_change *changes = report_allocate(report, comparisons.count, sizeof *changes);
    for (uint32_t i = 0; i < comparisons.count; i++) {
        const pk_comparison *comparison = PK_ROW(pk_comparison, comparisons, i);
        uint32_t sides[2] = {comparison->before, comparison->after};
        struct measure measures[2];
        for (int side = 0; side < 2; side++) {
            const pk_cell *cell = &cells[sides[side]];
            measures[side] = measure(&report->events[sides[side]], report_weight(report, cell),
                                     samples_in(report, cell), as_share);
        }
        changes[i] = compare(measures[0], measures[1], comparison->sigmas);
    }
    return (pk_array){changes, comparisons.count, sizeof *changes};
}

static uint32_t ranking_comparison(const struct report *report)
{
    for (uint32_t i = 0; i < report->shared.comparisons.count; i++)
        if (PK_ROW(pk_comparison, report->shared.comparisons, i)->before == report->ranking_event)
            return i;
    return 0;
}

double diff_rank(const struct report *report, pk_array changes)
{
    const pk_change *change = PK_ROW(pk_change, changes, ranking_comparison(report));
    return fabs(change->after - change->before);
}

static bool grew(const pk_change *change, double percent)
{
    return !(change->flags & PK_CHANGE_NOISE) &&
           change->after > change->before * (1 + percent / 100);
}

static pk_error *growth_error(const char *what, const pk_event *event, const pk_change *change,
                              double percent)
{
    if (change->before == 0)
        return pk_fail("%s: %s is new, which is above the limit of %g%%", event->name, what,
                       percent);
    return pk_fail("%s: %s grew by %.1f%%, which is above the limit of %g%%", event->name, what,
                   100 * (change->after / change->before - 1), percent);
}

pk_error *diff_check_growth(const struct report *report, double percent)
{
    uint32_t index = ranking_comparison(report);
    const pk_comparison *comparison = PK_ROW(pk_comparison, report->shared.comparisons, index);
    const pk_event *event = &report->events[comparison->before];
    bool as_share = report_has_flag(report, PK_VIEW_DIFF_SHARES);
    double least = LEAST_FAILING_SHARE * (as_share ? 100 : (double)event->base);
    PK_EACH (item, &report->items) {
        const pk_change *change = PK_ROW(pk_change, item->changes, index);
        if (grew(change, percent) && change->after - change->before >= least)
            return growth_error(item->func  ? item->func
                                : item->dso ? item->dso
                                            : "a row",
                                event, change, percent);
    }
    if (!as_share && grew(&comparison->total, percent))
        return growth_error("the total", event, &comparison->total, percent);
    return NULL;
}
