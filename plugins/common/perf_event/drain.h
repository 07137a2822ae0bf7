/*
 * A thread that empties the rings into a queue, so that slow work in the host costs no samples.
 * While the queue is full it leaves the samples in their rings, and the kernel counts what it has
 * to drop.
 */
#ifndef PROFKIT_PERF_EVENT_DRAIN_H
#define PROFKIT_PERF_EVENT_DRAIN_H

#include "perf_event/modules.h"
#include "perf_event/ring.h"
#include "sampler/recipes.h"

#include <pthread.h>

/* The queue holds the kernel's records, and these notes among them. */
enum pk_note_type {
    PK_NOTE_WATERMARK = 0x10000, /* no later record is older than `time` */
    PK_NOTE_FILE = 0x10001       /* the mapping that comes next is of `file` */
};

typedef struct pk_drain_note {
    struct perf_event_header header;
    uint64_t time;
    pk_held_file *file;
} pk_drain_note;

/* Set the first group of fields, which it then owns, and start it. */
typedef struct pk_drain {
    pk_rings samples;
    pk_rings tracking; /* mappings, names, forks and exits */
    pk_held_files files;
    uint32_t stack_size;
    int32_t clock;
    const pk_recipes *recipes; /* or NULL */

    pk_rings quiet;             /* tracking rings that wake nobody; under the lock */
    atomic_uint quiet_trackers; /* how many write to those */

    int ready; /* readable when it is time to take the queue */
    int quit;
    bool started;
    bool running;
    pthread_t thread;
    _Atomic pid_t tid; /* of that thread; 0 until it runs */
    int sampled; /* readable after each sample of a descriptor that pk_drain_watch was given */
    atomic_bool watches_samples;
    bool has_new_file;
    pid_t reader; /* the thread that takes the queue */
    int reader_niceness;
    bool hurries_reader;
    pk_bytes tracked;
    uint64_t woken_at;
    pthread_mutex_t lock;
    pk_bytes queue;
} pk_drain;

pk_error *pk_drain_start(pk_drain *drain);

/* Has each sample of this event passed on at once. */
void pk_drain_watch(pk_drain *drain, int event);

/* Swaps the queue for `records`, whose content is dropped. */
void pk_drain_take(pk_drain *drain, pk_bytes *records);

/* Ends the thread, and queues all that is left in the rings. */
void pk_drain_end(pk_drain *drain);

void pk_drain_clear(pk_drain *drain);

#endif
