/* What a format must tell of a report's events, so that it misleads nobody. */
#ifndef PROFKIT_EXPORT_EVENTS_H
#define PROFKIT_EXPORT_EVENTS_H

#include "base/text.h"

#include <profkit/host.h>

static inline bool export_is_time(const pk_event *event)
{
    return strcmp(event->unit, "ns") == 0;
}

/* What follows an event's name in a format that has no other place to say so. */
static inline const char *export_event_remark(const pk_event *event)
{
    return event->flags & PK_EVENT_SIMULATED     ? " (simulated)"
           : event->flags & PK_EVENT_APPROXIMATE ? " (approximate)"
                                                 : "";
}

/* These two add to `text`, and return it. The name says if the event is simulated. */
const char *export_event_name(const pk_event *event, pk_scratch *text);
/* Such as "cycles: 990 samples, 10 lost". */
const char *export_event_summary(const pk_event *event, pk_scratch *text);

/* For a format that holds one event: names the others that have samples, if there are any. */
void export_mention_other_events(const pk_host *host, const pk_report *report);

/* Whether an event was recorded without callers, so that its inclusive figures mean nothing. */
bool export_lacks_stacks(const pk_report *report, uint32_t event);

/* A sentence on a diff that has no causes. */
const char *export_verdict(const pk_report *report);

#endif
