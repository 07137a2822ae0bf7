/*
 * Counts the events of a target through perf_event_open, and emits to the host their definitions
 * and their counts, scaled for multiplexing.
 *
 * The calls match those of a live pk_collector.
 * plugins/collectors/count is such a collector.
 */
#ifndef PROFKIT_PERF_EVENT_COUNTER_H
#define PROFKIT_PERF_EVENT_COUNTER_H

#include "events/events.h"

#include <profkit/collector.h>

/* What gets a count of its own. docs/counting.md has the limits for threads that are new. */
enum pk_count_scope {
    PK_PER_TARGET = 0,
    PK_PER_THREAD = 1, /* not for a cgroup or the whole system, nor is the next */
    PK_PER_PROCESS = 2,
    PK_PER_CPU = 3
};

/* The choices of an option whose index is an enum pk_count_scope. */
#define PK_COUNT_SCOPE_CHOICES "target|thread|process|cpu"

/* All zero is a good default. */
typedef struct pk_counting {
    uint64_t interval;    /* also emit the counts of each interval of this length */
    uint32_t scope;       /* enum pk_count_scope */
    uint32_t first_event; /* the number that records give to the first event of the list */
    bool no_inherit;      /* leave out the threads and processes that the target starts */
    bool user_only;       /* leave out the kernel, unless an event's modifiers ask for it */
} pk_counting;

typedef struct pk_counter pk_counter;

/*
 * Opens the events, stopped. One that the machine lacks is marked PK_EVENT_UNSUPPORTED, and is no
 * error. `events` and `target` must live until the counter is finished. On failure nothing is left
 * open.
 */
pk_error *pk_counter_open(const pk_events *events, const pk_counting *counting,
                          const pk_target *target, pk_counter **opened);

pk_error *pk_counter_start(pk_counter *counter);
int32_t pk_counter_descriptor(const pk_counter *counter);
pk_error *pk_counter_read(pk_counter *counter);
pk_error *pk_counter_stop(pk_counter *counter);

/* Emits the totals and destroys the counter, even if that fails. */
pk_error *pk_counter_finish(pk_counter *counter);

/* Destroys it and emits nothing. NULL is ignored. */
void pk_counter_destroy(pk_counter *counter);

#endif
