#include "events.h"

#include "base/text.h"

static bool has_samples(const pk_event *event)
{
    return event->samples && !(event->flags & PK_EVENT_DERIVED);
}

/* `cycles` also finds cycles:u and cpu/cycles/. */
static bool is_spelling(const char *spelling, const char *name)
{
    const char *slash = strchr(spelling, '/');
    const char *bare = slash ? slash + 1 : spelling;
    return strcspn(bare, ":/") == strlen(name) && pk_starts_with(bare, name);
}

static uint32_t find_event(const pk_report *report, const char *name)
{
    uint32_t near = PK_NONE;
    for (uint32_t i = 0; i < report->events.count; i++) {
        const pk_event *event = pk_report_event(report, i);
        if (!has_samples(event))
            continue;
        if (strcmp(event->name, name) == 0)
            return i;
        if (near == PK_NONE &&
            (is_spelling(event->name, name) || pk_same_text(event->source, name)))
            near = i;
    }
    return near;
}

/* Without a PMU, other events say as well where the time goes. */
static uint32_t find_cycles(const pk_host *host, const pk_report *report)
{
    uint32_t found = find_event(report, "cycles");
    found = found != PK_NONE ? found : find_event(report, "cpu-cycles");
    if (found != PK_NONE)
        return found;
    static const char *const stand_ins[] = {"cpu-clock", "task-clock", "instructions"};
    for (size_t i = 0; i < PK_COUNT_OF(stand_ins) && found == PK_NONE; i++)
        found = find_event(report, stand_ins[i]);
    if (found != PK_NONE)
        pk_log(host, PK_LOG_NOTICE, "in the profile for BOLT, %s stands in for cycles",
               pk_report_event(report, found)->name);
    return found;
}

static void choose(chosen_events *chosen, const char *label, uint32_t index)
{
    PK_EACH (earlier, chosen)
        if (earlier->index == index)
            return;
    pk_push(chosen, (chosen_event){label, index});
}

static void choose_all(const pk_report *report, chosen_events *chosen)
{
    for (uint32_t i = 0; i < report->events.count; i++)
        if (has_samples(pk_report_event(report, i)))
            choose(chosen, pk_report_event(report, i)->name, i);
}

/* To be freed. */
static char *describe_lack(const pk_report *report, const char *missing)
{
    PK_AUTO_VECTOR pk_scratch others = {0};
    PK_EACH_ROW (pk_event, event, report->events)
        if (has_samples(event))
            pk_text_append(&others, "%s%s", others.count ? ", " : "", event->name);
    if (!others.count)
        return pk_strdup("there are no samples, so there is no profile for BOLT; sample a run "
                         "that takes longer");
    return pk_format("there are no samples of %s, so it has no profile for BOLT; the events with "
                     "samples are %s",
                     missing, others.rows);
}

pk_error *choose_events(const pk_host *host, const pk_report *report, pk_array names,
                        chosen_events *chosen)
{
    PK_AUTO_VECTOR pk_scratch missing = {0};
    if (!names.count && report->main_event < report->events.count) {
        const pk_event *event = pk_report_event(report, report->main_event);
        if (has_samples(event))
            choose(chosen, event->name, report->main_event);
        else
            pk_text_append(&missing, "%s", event->name);
    }
    PK_EACH_ROW (const char *, name, names) {
        if (strcmp(*name, "all") == 0) {
            choose_all(report, chosen);
            continue;
        }
        uint32_t index =
            strcmp(*name, "cycles") == 0 ? find_cycles(host, report) : find_event(report, *name);
        if (index != PK_NONE)
            choose(chosen, *name, index);
        else
            pk_text_append(&missing, "%s%s", missing.count ? " or " : "", *name);
    }

    if (chosen->count && !missing.count)
        return NULL;
    PK_AUTO_FREE char *lack = describe_lack(report, missing.count ? missing.rows : "any event");
    if (!chosen->count)
        return pk_fail("%s", lack);
    host->log(host, PK_LOG_WARNING, lack);
    return NULL;
}
