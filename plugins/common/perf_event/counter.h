/*
 * Counts the events of a target through perf_event_open, and emits to the host their definitions
 * and their counts, scaled for multiplexing.
 */
#ifndef PROFKIT_PERF_EVENT_COUNTER_H
#define PROFKIT_PERF_EVENT_COUNTER_H

#include "events/events.h"
#include "perf_event/settings.h"

#include <profkit/collector.h>

typedef struct pk_counter pk_counter;

/*
 * Opens the events, stopped. One that the machine lacks is marked PK_EVENT_UNSUPPORTED, and is no
 * error. `events` and `target` must live until the counter is finished. On failure nothing is left
 * open. Records number the events from `first_event`.
 */
pk_error *pk_counter_open(const pk_events *events, const pk_counting *counting,
                          uint32_t first_event, const pk_target *target, pk_counter **opened);

/* Whether only one of two events leaves out the kernel, or user mode. A clock never does. */
bool pk_counter_levels_differ(const pk_counter *counter, const char *one, const char *other);

pk_error *pk_counter_start(pk_counter *counter);
int32_t pk_counter_descriptor(const pk_counter *counter);
pk_error *pk_counter_read(pk_counter *counter);
pk_error *pk_counter_stop(pk_counter *counter);

/* Emits the totals and destroys the counter, even if that fails. */
pk_error *pk_counter_finish(pk_counter *counter);

/* Destroys it and emits nothing. NULL is ignored. */
void pk_counter_destroy(pk_counter *counter);

#endif
