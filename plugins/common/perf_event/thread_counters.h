/*
 * Opens separate counters for each new thread when its PERF_RECORD_FORK arrives. That misses the
 * thread's first moments, so it is only used where attr.inherit_stat cannot give per-thread counts.
 */
#ifndef PROFKIT_PERF_EVENT_THREAD_COUNTERS_H
#define PROFKIT_PERF_EVENT_THREAD_COUNTERS_H

#include "perf_event/aggregate.h"

typedef struct pk_counted_thread {
    int32_t tid;
    pk_target target;
    pk_attachment counters;
} pk_counted_thread;

/* Set the first two fields. */
typedef struct pk_thread_counters {
    const pk_aggregation *aggregation;
    const pk_attachment *model; /* each new thread gets a copy of its requests */
    PK_VECTOR(pk_counted_thread *) running;
    uint32_t opened;
    uint32_t missed; /* threads that had already exited */
    uint32_t refused;
    pk_error *refusal; /* why the first was refused */
} pk_thread_counters;

void pk_thread_counters_add(pk_thread_counters *new_threads, int32_t tid, bool on);

/* Adds an exited thread's final counts to `sums`, and closes its counters, if it has any. */
void pk_thread_counters_remove(pk_thread_counters *new_threads, int32_t tid, pk_count_sums *sums);

/* Adds the current counts of the running threads to `sums`. */
void pk_thread_counters_sum(const pk_thread_counters *new_threads, pk_count_sums *sums);

pk_error *pk_thread_counters_switch(pk_thread_counters *new_threads, bool on);

void pk_thread_counters_clear(pk_thread_counters *new_threads);

#endif
