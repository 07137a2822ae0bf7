/* Warnings about hardware events that had too few counters to share. */
#ifndef PROFKIT_PERF_EVENT_MULTIPLEXING_H
#define PROFKIT_PERF_EVENT_MULTIPLEXING_H

#include "perf_event/attachment.h"

/* Says that an event never got a counter, and what may have held them. */
void pk_warn_never_scheduled(const pk_host *host, const char *event);

/*
 * Warns of sampled events that never got a counter, and of metrics whose two events had one for
 * different times, since weights are not scaled. Call it at the end of a run.
 */
void pk_warn_of_sampled_turns(const pk_attachment *samples, pk_events *events);

#endif
