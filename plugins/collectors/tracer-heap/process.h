/* The processes that have called, and what the host is told of them. */
#ifndef PLUGINS_COLLECTORS_TRACER_HEAP_PROCESS_H
#define PLUGINS_COLLECTORS_TRACER_HEAP_PROCESS_H

#include "door.h"
#include "perf_event/describe.h"
#include "ptrace/address_space.h"
#include "regions.h"
#include "runtime/tracer.h"
#include "sampler/heap_change.h"

/* One program of one process. */
typedef struct process {
    int32_t pid;
    bool has_other_ids; /* it is in another pid namespace */
    ring *ring;
    uint32_t tail; /* the process could overwrite the ring's */
    pk_address_space space;
    regions regions;
    PK_TABLE(struct {
        int32_t key;
        char comm[16];
    }) threads;
} process;

typedef struct heap_run {
    const pk_tracing *tracing;
    const pk_host *host;
    uint32_t event;
    int32_t clock;
    bool is_observing;
    door *door;
    PK_VECTOR(process *) processes;
    pk_batch batch;
    pk_describer describer;
    pk_held_files files;
    uint64_t last_block; /* of a region */
    uint64_t calls;
    uint64_t allocations;
} heap_run;

process *process_find(const heap_run *run, int32_t pid);

/* Gives a visitor its ring, once the host knows its mappings. */
pk_error *process_admit(heap_run *run, const visitor *caller);

/* Tells the host and the runtimes of the code that it has newly mapped. */
pk_error *process_describe(heap_run *run, process *self, int32_t tid, uint64_t time);

/* Adds a record to the run's batch. */
void process_tell(heap_run *run, const process *self, uint64_t time, pk_heap_change change);

/* For a pk_recipe_listener. */
void process_set_recipe(void *run, int32_t pid, const pk_recipe *recipe);

/* Closes its ring and takes it from the run. */
void process_remove(heap_run *run, process *self);

#endif
