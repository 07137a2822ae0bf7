/*
 * A timer misses ticks while a virtual CPU is stopped. Some kernels add their time to the next
 * sample, and count them together with the samples that a full ring lost. This tells them apart.
 */
#ifndef PROFKIT_PERF_DATA_TICKS_H
#define PROFKIT_PERF_DATA_TICKS_H

#include <linux/perf_event.h>
#include <profkit/host.h>
#include <stdbool.h>

typedef struct pk_perf_ticks {
    uint64_t period; /* 0 unless the event is a timer */
    uint64_t samples;
    uint64_t made_up; /* missed ticks whose time is in those samples */
} pk_perf_ticks;

pk_perf_ticks pk_perf_ticks_of(const struct perf_event_attr *attr);

static inline void pk_perf_ticks_add(pk_perf_ticks *ticks, uint64_t period)
{
    ticks->samples++;
    if (ticks->period && period > ticks->period)
        ticks->made_up += period / ticks->period - 1;
}

/* How many of the kernel's count were missed, not lost. `overflowed`: a ring may have been full. */
uint64_t pk_perf_ticks_missed(const pk_perf_ticks *ticks, uint64_t counted, bool overflowed);

/* Tells the user of missed ticks, if there are enough of them to matter. */
void pk_perf_ticks_explain(const pk_perf_ticks *ticks, const pk_host *host);

#endif
