/*
 * Follows the threads that a counted target starts: their births, names and ends, and their
 * legacies, which are the counts that the kernel tells for each when it ends. This is inside the
 * engine.
 */
#ifndef PROFKIT_PERF_EVENT_OFFSPRING_H
#define PROFKIT_PERF_EVENT_OFFSPRING_H

#include "perf_event/ledger.h"
#include "perf_event/ring.h"
#include "perf_event/threads.h"

typedef struct pk_known_thread {
    int32_t key; /* its tid */
    int32_t pid;
    uint64_t named_at;
    uint64_t born_at; /* 0 unless during the run, as is the next */
    uint64_t ended_at;
    char comm[PK_COMM_SIZE];
} pk_known_thread;

typedef struct pk_life_event {
    int32_t tid;
    bool birth; /* or else its end */
    uint64_t time;
} pk_life_event;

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
    /* What the last read brought. A birth or an end may come more than once. */
    PK_VECTOR(pk_life_event) news;
    pk_entries legacies;
    bool overflowed; /* a ring was full, so some threads are unknown */
} pk_offspring;

/* Linux 6.1, for one, tells none. */
bool pk_kernel_tells_legacies(const pk_target *target);

/*
 * `counters` has its requests, but is not open yet. With `prompt`, the rings in `tracking` are
 * readable as soon as there is news.
 */
pk_error *pk_offspring_open(pk_offspring *offspring, const pk_attachment *counters, bool prompt);

/* Asks for the legacies of the requests with attr.inherit_stat, which are now open on each CPU. */
pk_error *pk_offspring_claim_legacies(pk_offspring *offspring, const pk_attachment *counters);

void pk_offspring_read(pk_offspring *offspring);

/* NULL if it is unknown. */
const char *pk_offspring_name(const pk_offspring *offspring, int32_t tid);

void pk_offspring_clear(pk_offspring *offspring);

#endif
