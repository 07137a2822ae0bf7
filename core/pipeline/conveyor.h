/*
 * Carries ordered records to a second thread, so that reading a file and applying its records
 * overlap. That thread starts only once there is enough work for it.
 */
#ifndef CORE_PIPELINE_CONVEYOR_H
#define CORE_PIPELINE_CONVEYOR_H

#include "pipeline/order.h"

#include <pthread.h>

enum {
    CONVEYOR_LOADS = 4 /* enough that neither thread waits for the other to wake */
};

struct load {
    PK_VECTOR(pk_record *) records;
    struct order_block *blocks; /* free once these and all earlier records are applied */
};

/* Set the first group of fields, and zero the rest. */
struct conveyor {
    struct order *order;
    void (*apply)(void *context, pk_array records);
    void *context;
    bool may_overlap; /* otherwise records are applied at once, on the caller's thread */

    struct load loads[CONVEYOR_LOADS];
    bool running;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t sent; /* loads; these three are under the lock */
    uint64_t applied;
    bool quit;
};

/* Takes records from the order up to a time, or until it holds no more than `keep` bytes. */
void conveyor_release(struct conveyor *conveyor, uint64_t limit, size_t keep);

/* Returns when all that was released is applied. What `apply` changes is then safe to touch. */
void conveyor_drain(struct conveyor *conveyor);

/* Drains it, and ends the thread and its buffers. It can be used again. */
void conveyor_stop(struct conveyor *conveyor);

#endif
