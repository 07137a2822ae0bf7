/*
 * Keeps this process's use of the CPU under a limit, by sampling less often.
 *
 * A new period does not reach the threads that have inherited an event, but stopping and starting
 * it does. So each event is opened at several rates, its steps, of which one is on at a time. Every
 * sample has the period of its own step, which keeps the weights right.
 */
#ifndef PLUGINS_COMMON_PERF_EVENT_CPU_LIMIT_H
#define PLUGINS_COMMON_PERF_EVENT_CPU_LIMIT_H

#include "perf_event/attachment.h"

/* A zeroed one limits nothing. */
typedef struct pk_cpu_limit {
    double share;   /* of one CPU */
    uint32_t steps; /* the first is the rate that was asked for */
    double savings; /* CPU time that it could have used lately, and did not */
    double debt;    /* what starting up took, and has not been made up for */
    /* The span that is being measured; `began` is 0 during a pause. */
    uint64_t began;
    uint64_t cpu_time_before;
    /* Sums over all spans */
    double elapsed;
    double used;
    double at_full_rate; /* how long that rate would have taken for as many samples */
} pk_cpu_limit;

/* Adds the slower steps of planned requests. Those for the stacks of waits stay as they are. */
void pk_cpu_limit_plan(pk_cpu_limit *limit, double percent, pk_attachment *samples, bool offcpu);

void pk_cpu_limit_start(pk_cpu_limit *limit);
void pk_cpu_limit_stop(pk_cpu_limit *limit, const pk_attachment *samples);

/* Call it often. It changes the attachment's step as needed. */
pk_error *pk_cpu_limit_update(pk_cpu_limit *limit, pk_attachment *samples);

/* Says what it did, at the end of a run. */
void pk_cpu_limit_explain(const pk_cpu_limit *limit, const pk_host *host);

#endif
