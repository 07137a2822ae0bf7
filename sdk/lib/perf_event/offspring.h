/*
 * Follows the threads that a counted target starts: their names, and the count that the kernel
 * tells for each when it ends. This is inside the engine.
 */
#ifndef PROFKIT_PERF_EVENT_OFFSPRING_H
#define PROFKIT_PERF_EVENT_OFFSPRING_H

#include "perf_event/ring.h"
#include "perf_event/tally.h"
#include "perf_event/threads.h"

typedef struct pk_known_thread {
    int32_t key; /* its tid */
    int32_t pid;
    uint64_t named_at;
    uint64_t born_at; /* 0 unless during the run, as is the next */
    uint64_t ended_at;
    char comm[PK_COMM_SIZE];
} pk_known_thread;

/* What a thread that has ended added to a handle that it had inherited. */
typedef struct pk_legacy {
    uint32_t handle;
    int32_t pid;
    int32_t tid;
    pk_reading reading;
} pk_legacy;

typedef PK_VECTOR(pk_legacy) pk_legacies;

/* A zeroed one follows nothing. */
typedef struct pk_offspring {
    pk_attachment tracker;
    pk_rings tracking;
    pk_rings endings;
    PK_TABLE(struct {
        uint64_t key;
        uint32_t handle;
    })
    ids;
    pk_bytes records;
    PK_TABLE(pk_known_thread) threads;
    bool overflowed; /* a ring was full, so some threads are unknown */
} pk_offspring;

/* The read_format of a request with attr.inherit_stat, whose legacies are wanted. */
#define PK_LEGACY_FORMAT \
    (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID)

/* `counters` is open, and on each CPU if it has such requests. */
pk_error *pk_offspring_open(pk_offspring *offspring, const pk_attachment *counters);

/* Brings the names up to date, and adds the legacies that have come since the last call. */
void pk_offspring_read(pk_offspring *offspring, pk_legacies *legacies);

/* NULL if it is unknown. */
const char *pk_offspring_name(const pk_offspring *offspring, int32_t tid);

void pk_offspring_clear(pk_offspring *offspring);

#endif
