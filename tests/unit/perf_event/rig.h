/* A host that keeps what the engine emits, and work that takes a known number of page faults. */
#ifndef PROFKIT_TESTS_PERF_EVENT_RIG_H
#define PROFKIT_TESTS_PERF_EVENT_RIG_H

#include "base/table.h"
#include "events/events.h"

#include <profkit/collector.h>
#include <pthread.h>

/* The target is this process, or its first thread. */
typedef struct rig {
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
} rig;

/* Skips the test if the events cannot be opened here. */
rig *rig_create(const char *events, bool whole_process);
void rig_destroy(rig *self);

/* Takes one fault in each of `count` pages. Threads that run at once need different lanes. */
void rig_fault(const rig *self, uint32_t lane, uint32_t count);

enum {
    CROWD_SIZE = 120,
    CROWD_FAULTS = 50
};

/* Threads that each start the next, wait to be released, and take CROWD_FAULTS faults. */
typedef struct crowd {
    const rig *rig;
    pthread_t threads[CROWD_SIZE];
    int32_t tids[CROWD_SIZE];
    uint32_t born;
    pthread_barrier_t release;
} crowd;

void crowd_start(crowd *self, const rig *owner);
void crowd_release_and_join(crowd *self);

/* Open descriptors and mappings of rings, which both leak if anything does. */
uint32_t count_resources(void);

#endif
