/* What the kernel lets this process measure, and why it refuses the rest. */
#ifndef PROFKIT_PERF_EVENT_ACCESS_H
#define PROFKIT_PERF_EVENT_ACCESS_H

#include "events/events.h"

/*
 * Whether the event opens for this process, at least in user mode. If `sampled`, whether it can
 * be sampled.
 */
bool pk_event_opens(const pk_event_spec *event, bool sampled);

#endif
