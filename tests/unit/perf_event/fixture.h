/* A host that keeps what the engine emits, and work that takes a known number of page faults. */
#ifndef PROFKIT_TESTS_PERF_EVENT_FIXTURE_H
#define PROFKIT_TESTS_PERF_EVENT_FIXTURE_H

#include "base/table.h"
#include "events/events.h"

#include <profkit/collector.h>
#include <pthread.h>

/* The target is this process, or its first thread. */
typedef struct fixture {
    pk_host host;
    pk_events events;
    pk_target target;
    int32_t id;

    char *pages; /* where faults are taken */
    uint64_t samples;
    PK_TABLE(struct {
        int32_t key;
        uint64_t samples;
    })
    faults; /* by tid: samples of those pages */
    uint64_t lost[2];
    uint64_t watermark;
    uint64_t late; /* records older than the watermark */
    uint32_t warnings;
    PK_VECTOR(pk_count_record) counts;
} fixture;

/* Skips the test if the events cannot be opened here. */
fixture *fixture_create(const char *events, bool whole_process);
void fixture_destroy(fixture *self);

/* Takes one fault in each of `count` pages. Threads that run at once need different regions. */
void take_faults(const fixture *self, uint32_t region, uint32_t count);

enum {
    CHAIN_LENGTH = 120,
    CHAIN_FAULTS = 50
};

/* Threads that each start the next, wait to be released, and take CHAIN_FAULTS faults. */
typedef struct thread_chain {
    const fixture *fixture;
    pthread_t threads[CHAIN_LENGTH];
    int32_t tids[CHAIN_LENGTH];
    uint32_t started;
    pthread_barrier_t release;
} thread_chain;

void chain_start(thread_chain *self, const fixture *owner);
void chain_release_and_join(thread_chain *self);

/* Open descriptors and mappings of rings, which both leak if anything does. */
uint32_t count_resources(void);

#endif
