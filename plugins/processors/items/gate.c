#include "gate.h"

#include "base/short_name.h"
#include "diff.h"

#include <math.h>

/* A row fails the check only if its growth is at least this share of the earlier total. */
#define LEAST_FAILING_SHARE 0.01

static bool grew(const pk_change *change, double percent)
{
    return !(change->flags & PK_CHANGE_NOISE) &&
           change->after > change->before * (1 + percent / 100);
}

/* Such as "parse has 90% of the growth, and newly calls malloc; ". It may add nothing. */
static void add_cause(pk_scratch *text, const pk_report *report, uint32_t comparison,
                      const char *row)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    PK_EACH_ROW (pk_cause, cause, report->causes) {
        const char *name = pk_report_function(report, cause->function)->name;
        const pk_cause_part *part = cause->parts.count ? cause->parts.rows : NULL;
        bool calls = part && part->function != PK_NONE;
        if (cause->comparison != comparison || cause->change.after < cause->change.before)
            continue;
        if (name == row && !calls)
            return;
        pk_text_append(text, "%s has %.0f%% of the growth", pk_bare_name(name, &scratch),
                       100 * cause->share);
        if (calls)
            pk_text_append(
                text, ", and %s %s",
                part->change.flags & PK_CHANGE_ONLY_AFTER ? "newly calls" : "spends more in",
                pk_bare_name(pk_report_function(report, part->function)->name, &scratch));
        pk_text_append(text, "; ");
        return;
    }
}

static pk_error *growth_error(const pk_report *report, uint32_t comparison, const char *what,
                              const pk_change *change, double percent)
{
    PK_AUTO_VECTOR pk_scratch text = {0};
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    add_cause(&text, report, comparison, what);
    pk_text_append(&text, "%s ", pk_bare_name(what, &scratch));
    if (change->before == 0)
        pk_text_append(&text, "is new");
    else
        pk_text_append(&text, "grew by %.1f%%", 100 * (change->after / change->before - 1));
    uint32_t event = PK_ROW(pk_comparison, report->comparisons, comparison)->before;
    return pk_fail("%s: %s, which is above the limit of %g%%", pk_report_event(report, event)->name,
                   text.rows, percent);
}

static pk_error *check_inputs(const pk_report *report, uint32_t ranking_event)
{
    if (!report->comparisons.count)
        return pk_fail("nothing was compared: the inputs have no events");
    const pk_comparison *comparison =
        PK_ROW(pk_comparison, report->comparisons, diff_comparison_of(report, ranking_event));
    const pk_event *sides[] = {pk_report_event(report, comparison->before),
                               pk_report_event(report, comparison->after)};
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
    PK_EACH_ROW (pk_source, source, report->sources) {
        if ((!source->samples && sides[0]->samples) || pk_source_property(source, "cut-short"))
            return pk_fail("%s is cut short or has no samples; record it again, or take it away",
                           source->name ? source->name : "a run");
    }
    return NULL;
}

/* Rows that only one side has are judged together, since a renamed function makes one of each. */
static pk_change pool_one_sided(const pk_report *report, uint32_t index)
{
    pk_change pooled = {0};
    double squares = 0;
    PK_EACH_ROW (pk_item, item, report->items) {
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

static pk_error *check_growth(const pk_report *report, uint32_t ranking_event, double percent)
{
    uint32_t index = diff_comparison_of(report, ranking_event);
    const pk_comparison *comparison = PK_ROW(pk_comparison, report->comparisons, index);
    const pk_event *event = pk_report_event(report, comparison->before);
    bool as_share = report->view->flags & PK_VIEW_DIFF_SHARES;
    double least = LEAST_FAILING_SHARE * (as_share ? 100 : (double)event->base);
    pk_change pooled = pool_one_sided(report, index);
    PK_EACH_ROW (pk_item, item, report->items) {
        const pk_change *change = PK_ROW(pk_change, item->changes, index);
        if (change->flags & PK_CHANGE_ONLY_AFTER && pooled.before > 0 && !grew(&pooled, percent))
            continue;
        if (grew(change, percent) && change->after - change->before >= least)
            return growth_error(report, index,
                                item->func  ? item->func
                                : item->dso ? item->dso
                                            : "a row",
                                change, percent);
    }
    if (!as_share && grew(&comparison->total, percent))
        return growth_error(report, index, "the total", &comparison->total, percent);
    return NULL;
}

const pk_diff_gate GATE = {
    .size = sizeof GATE, .check_inputs = check_inputs, .check_growth = check_growth};
