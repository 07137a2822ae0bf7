#include "report/gate.h"

#include <math.h>

/* A row fails the check only if its growth is at least this share of the earlier total. */
#define LEAST_FAILING_SHARE 0.01

static uint32_t ranking_comparison(const struct report *report)
{
    for (uint32_t i = 0; i < report->shared.comparisons.count; i++)
        if (PK_ROW(pk_comparison, report->shared.comparisons, i)->before == report->ranking_event)
            return i;
    return 0;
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

pk_error *gate_check_samples(const struct report *report, const struct profile *profile)
{
    if (!report->shared.comparisons.count)
        return pk_fail("nothing was compared: the inputs have no events");
    const pk_comparison *comparison =
        PK_ROW(pk_comparison, report->shared.comparisons, ranking_comparison(report));
    const pk_event *sides[] = {&report->events[comparison->before],
                               &report->events[comparison->after]};
    for (int i = 0; i < 2; i++) {
        /* A filter may well keep only what one side has, such as a function that is new. */
        bool none_pass = !sides[0]->shown.samples && !sides[1]->shown.samples;
        if (sides[i]->flags & PK_EVENT_SAMPLED &&
            (!sides[i]->samples || (none_pass && sides[!i]->samples)))
            return pk_fail("nothing was compared: %s has no samples %s", sides[i]->name,
                           sides[i]->samples ? "that pass the filters"
                           : i               ? "on the side after"
                                             : "on the side before");
    }
    /* Such a run lowers the mean of its side, and widens the noise. */
    uint64_t earlier = 0;
    PK_EACH (source, &profile->sources) {
        bool is_empty = source->samples_so_far == earlier && sides[0]->samples;
        if (!source->left_out && (is_empty || source_property(source, "cut-short")))
            return pk_fail("%s is cut short or has no samples; record it again, or take it away",
                           source->name ? source->name : "a run");
        earlier = source->samples_so_far;
    }
    return NULL;
}

/* Rows that only one side has are judged together, since a renamed function makes one of each. */
static pk_change pool_one_sided(const struct report *report, uint32_t index)
{
    pk_change pooled = {0};
    double squares = 0;
    PK_EACH_ROW (pk_item, item, report->shared.items) {
        const pk_change *change = PK_ROW(pk_change, item->changes, index);
        if (change->flags & (PK_CHANGE_ONLY_BEFORE | PK_CHANGE_ONLY_AFTER)) {
            pooled.before += change->before;
            pooled.after += change->after;
            squares += change->margin * change->margin;
        }
    }
    pooled.flags = pooled.after - pooled.before <= sqrt(squares) ? PK_CHANGE_NOISE : 0;
    return pooled;
}

pk_error *gate_check_growth(const struct report *report, double percent)
{
    uint32_t index = ranking_comparison(report);
    const pk_comparison *comparison = PK_ROW(pk_comparison, report->shared.comparisons, index);
    const pk_event *event = &report->events[comparison->before];
    bool as_share = report_has_flag(report, PK_VIEW_DIFF_SHARES);
    double least = LEAST_FAILING_SHARE * (as_share ? 100 : (double)event->base);
    pk_change pooled = pool_one_sided(report, index);
    PK_EACH_ROW (pk_item, item, report->shared.items) {
        const pk_change *change = PK_ROW(pk_change, item->changes, index);
        if (change->flags & PK_CHANGE_ONLY_AFTER && pooled.before > 0 && !grew(&pooled, percent))
            continue;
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
