/* Turns callgrind's dumps into records. */
#ifndef CACHESIM_RESULTS_H
#define CACHESIM_RESULTS_H

#include "events/cache.h"
#include "simulation.h"

/* Emits the events, the metrics and the sizes of the caches. */
pk_error *results_define(const pk_host *host, pk_cache_mode mode, const geometry caches[CACHES]);

/* A simulation has no clock: all its records are given one `moment` at which it ran. */
typedef struct simulated_time {
    uint64_t moment;
    uint64_t elapsed;
} simulated_time;

/* Emits each program's name, mappings, samples, branches, ranges and counts. */
pk_error *results_emit(simulation *run, pk_cache_mode mode, simulated_time time);

#endif
