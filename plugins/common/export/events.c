#include "export/events.h"

const char *export_event_name(const pk_event *event, pk_scratch *text)
{
    return pk_text_append(text, "%s%s", event->name,
                          event->flags & PK_EVENT_SIMULATED     ? " (simulated)"
                          : event->flags & PK_EVENT_APPROXIMATE ? " (approximate)"
                                                                : "");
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
