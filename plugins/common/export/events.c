#include "export/events.h"

const char *export_event_name(const pk_event *event, pk_scratch *text)
{
    return pk_text_append(text, "%s%s", event->name, export_event_remark(event));
}

const char *export_event_summary(const pk_event *event, pk_scratch *text)
{
    export_event_name(event, text);
    pk_text_append(text, ": %s samples", pk_grouped(event->samples).text);
    if (event->lost)
        pk_text_append(text, ", %s lost", pk_grouped(event->lost).text);
    if (event->truncated)
        pk_text_append(text, ", %s truncated", pk_grouped(event->truncated).text);
    if (event->shown.samples < event->samples)
        pk_text_append(text, "; %s pass the filters", pk_grouped(event->shown.samples).text);
    return text->rows;
}

void export_mention_other_events(const pk_host *host, const pk_report *report)
{
    const char *main = pk_report_event(report, report->main_event)->name;
    PK_AUTO_VECTOR pk_scratch others = {0};
    PK_EACH_ROW (uint32_t, index, report->shown_events) {
        const pk_event *event = pk_report_event(report, *index);
        if (event->name != main && event->samples && event->side != PK_SIDE_AFTER)
            pk_text_append(&others, "%s%s", others.count ? ", " : "", event->name);
    }
    if (others.count)
        pk_log(host, PK_LOG_HINT, "these are the samples of %s; --event chooses among %s too", main,
               others.rows);
}

bool export_lacks_stacks(const pk_report *report, uint32_t event)
{
    bool has_addresses = false;
    PK_EACH_ROW (pk_weight, weight, report->weights) {
        const pk_node *leaf = pk_report_node(report, weight->stack);
        if (weight->event != event)
            continue;
        if (leaf->parent != PK_NONE)
            return false;
        has_addresses |= !(pk_report_frame(report, leaf->frame)->flags & PK_FRAME_SYMBOLIC);
    }
    return has_addresses && !(report->view->flags & PK_VIEW_FILTERED);
}

/* From run to run, a CPU's samples shift between neighbouring instructions by about this much. */
#define STRAY_SHARE 0.1

const char *export_verdict(const pk_report *report)
{
    /* Waits have no sampling noise, though no two runs have the same. So sampled events decide. */
    bool has_sampled = false;
    PK_EACH_ROW (pk_comparison, comparison, report->comparisons)
        has_sampled |= !(pk_report_event(report, comparison->before)->flags & PK_EVENT_EXACT);
    for (uint32_t i = 0; i < report->comparisons.count; i++) {
        const pk_comparison *comparison = PK_ROW(pk_comparison, report->comparisons, i);
        uint32_t flags = pk_report_event(report, comparison->before)->flags;
        if (has_sampled &&
            flags & (PK_EVENT_EXACT | PK_EVENT_SWITCH_OUT | PK_EVENT_EXTENDS_PREVIOUS) &&
            report->comparisons.count > 1)
            continue;
        bool has_changed = !(comparison->total.flags & PK_CHANGE_NOISE) &&
                           !(report->view->flags & PK_VIEW_DIFF_SHARES);
        double whole = report->view->flags & PK_VIEW_DIFF_SHARES ? 100 : comparison->total.before;
        PK_EACH_ROW (pk_item, item, report->items) {
            const pk_change *change = PK_ROW(pk_change, item->changes, i);
            has_changed |= !(change->flags & PK_CHANGE_NOISE) &&
                           __builtin_fabs(change->after - change->before) > STRAY_SHARE * whole;
        }
        if (has_changed)
            return "No function of your own stands out: what changed is small, or spread thinly.";
    }
    return "Nothing changed beyond noise.";
}
