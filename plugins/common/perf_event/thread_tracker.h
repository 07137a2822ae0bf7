/*
 * Follows the threads of a counted target through their FORK, COMM and EXIT records. It also reads
 * exit counts: with attr.inherit_stat, an exiting thread reports its own in a PERF_RECORD_READ.
 */
#ifndef PROFKIT_PERF_EVENT_THREAD_TRACKER_H
#define PROFKIT_PERF_EVENT_THREAD_TRACKER_H

#include "perf_event/aggregate.h"
#include "perf_event/ring.h"
#include "perf_event/threads.h"

typedef struct pk_known_thread {
    int32_t key; /* its tid */
    int32_t pid;
    uint64_t named_at;
    uint64_t forked_at; /* 0 unless it happened during the run; likewise exited_at */
    uint64_t exited_at;
    char comm[PK_COMM_SIZE];
} pk_known_thread;

typedef struct pk_task_event {
    int32_t tid;
    bool is_fork; /* otherwise an exit */
    uint64_t time;
} pk_task_event;

/* A zeroed one follows nothing. */
typedef struct pk_thread_tracker {
    pk_attachment tracker;
    pk_rings tracking;
    pk_rings exit_rings;
    PK_TABLE(struct {
        uint64_t key;
        uint32_t handle;
    })
    ids;
    pk_bytes records;
    PK_TABLE(pk_known_thread) threads;
    /* From the last read. The same fork or exit may be reported more than once. */
    PK_VECTOR(pk_task_event) task_events;
    pk_thread_readings exit_counts;
    bool overflowed; /* a ring was full, so some threads are unknown */
} pk_thread_tracker;

/* Tries it on a thread of our own. Linux 6.1, for one, reports none. */
bool pk_kernel_reports_exit_counts(const pk_target *target);

/*
 * `counters` has its requests, but is not open yet. With `prompt`, the rings in `tracking` are
 * readable as soon as they hold a record.
 */
pk_error *pk_thread_tracker_open(pk_thread_tracker *tracked, const pk_attachment *counters,
                                 bool prompt);

/* Routes the exit counts of `counters`, which is now open, to the rings in `exit_rings`. */
pk_error *pk_thread_tracker_route_exit_counts(pk_thread_tracker *tracked,
                                              const pk_attachment *counters);

void pk_thread_tracker_read(pk_thread_tracker *tracked);

/* NULL if it is unknown. */
const char *pk_thread_tracker_name(const pk_thread_tracker *tracked, int32_t tid);

void pk_thread_tracker_clear(pk_thread_tracker *tracked);

#endif
