/*
 * Samples a target through perf_event_open, and emits to the host all that a profile needs: the
 * events' definitions, processes, modules, samples, switches and losses.
 */
#ifndef PROFKIT_PERF_EVENT_SAMPLER_H
#define PROFKIT_PERF_EVENT_SAMPLER_H

#include "events/events.h"
#include "perf_event/settings.h"

#include <profkit/collector.h>

enum {
    PK_DEFAULT_FREQUENCY = 999,
    PK_DEFAULT_STACK_SIZE = 32 << 10,
    PK_STACK_SIZE_LIMIT = 65528 /* a record's size has 16 bits */
};

typedef struct pk_sampler pk_sampler;

/*
 * Opens the events, stopped. It never takes one event for another; what it has to give up, such as
 * the kernel's samples, it says in a notice. `events` and `target` must live until the sampler is
 * finished. On failure nothing is left open.
 */
pk_error *pk_sampler_open(pk_events *events, const pk_sampling *sampling, const pk_target *target,
                          pk_sampler **opened);

pk_error *pk_sampler_start(pk_sampler *sampler);
int32_t pk_sampler_descriptor(const pk_sampler *sampler);
pk_error *pk_sampler_read(pk_sampler *sampler);
pk_error *pk_sampler_stop(pk_sampler *sampler);

/* Emits what is left and destroys the sampler, even if that fails. */
pk_error *pk_sampler_finish(pk_sampler *sampler);

/* Destroys it and emits nothing. NULL is ignored. */
void pk_sampler_destroy(pk_sampler *sampler);

#endif
