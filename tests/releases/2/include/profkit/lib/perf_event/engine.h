/*
 * A live collector on perf_event_open that lacks only its events. It follows any target, and emits
 * definitions, processes, mappings, samples with their stacks, losses, counts and metrics.
 *
 *     static pk_error *create(const pk_host *host, void **self)
 *     {
 *         pk_engine *engine = pk_engine_create(host, NULL);
 *         pk_error *error = pk_events_add(&engine->counted, "{cycles,instructions}");
 *         return pk_engine_hand_over(engine, error, self);
 *     }
 *
 *     static const pk_collector collector = PK_ENGINE_COLLECTOR(pk_engine_open);
 *
 *     PK_PLUGIN = {..., .create = create, .destroy = pk_engine_destroy, .collector = &collector};
 *
 * It never takes one event for another, and says in a notice what it has to give up. A counted
 * event that the machine lacks is marked PK_EVENT_UNSUPPORTED, and is no error.
 */
#ifndef PROFKIT_PERF_EVENT_ENGINE_H
#define PROFKIT_PERF_EVENT_ENGINE_H

#include "events/events.h"
#include "perf_event/settings.h"

#include <profkit/collector.h>

/* Fill in either list or both. While it is open, change nothing. */
typedef struct pk_engine {
    const pk_host *host;
    pk_events sampled;
    pk_sampling sampling;
    pk_events counted;
    pk_counting counting;
    bool no_metrics; /* do not emit the metrics that follow from the events */

    /* The rest is the library's own. */
    struct pk_sampler *sampler;
    struct pk_counter *counter;
} pk_engine;

/* `pmu` is the event table or plugin to use in place of this CPU's; or NULL. */
pk_engine *pk_engine_create(const pk_host *host, const char *pmu);

/* Ends a plugin's `create`: makes the engine its instance, or destroys it if there is an error. */
pk_error *pk_engine_hand_over(pk_engine *engine, pk_error *error, void **self);

/*
 * The calls of a pk_collector. A collector with state of its own keeps an engine in it, and passes
 * each call on. Records number the sampled events from 0; the counted ones follow.
 */
pk_error *pk_engine_open(void *engine, const pk_target *target);
pk_error *pk_engine_start(void *engine);
int32_t pk_engine_descriptor(void *engine);
pk_error *pk_engine_read(void *engine, uint32_t *finished);
pk_error *pk_engine_stop(void *engine);
pk_error *pk_engine_finish(void *engine);
void pk_engine_destroy(void *engine);

/* For a plugin whose instance is an engine. `opener` is pk_engine_open, or calls it. */
#define PK_ENGINE_COLLECTOR(opener)                                                           \
    {                                                                                         \
        .size = sizeof(pk_collector), .flags = PK_COLLECTOR_LIVE, .open = (opener),           \
        .start = pk_engine_start, .descriptor = pk_engine_descriptor, .read = pk_engine_read, \
        .stop = pk_engine_stop, .finish = pk_engine_finish                                    \
    }

#endif
