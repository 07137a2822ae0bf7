/*
 * Samples a target through perf_event_open, and emits to the host all that a profile needs: the
 * events' definitions, processes, modules, samples, switches and losses.
 *
 * The calls match those of a live pk_collector, which only has to choose events and pass them on.
 * plugins/collectors/sample is such a collector.
 */
#ifndef PROFKIT_PERF_EVENT_SAMPLER_H
#define PROFKIT_PERF_EVENT_SAMPLER_H

#include "events/events.h"

#include <profkit/collector.h>

enum pk_stacks {
    PK_STACKS_DWARF = 0, /* registers and a copy of the stack, for an unwinder */
    PK_STACKS_FP = 1,    /* the kernel follows frame pointers */
    PK_STACKS_NONE = 2
};

/* The choices of an option whose index is an enum pk_stacks. */
#define PK_STACKS_CHOICES "dwarf|fp|none"

enum {
    PK_DEFAULT_FREQUENCY = 999,
    PK_DEFAULT_STACK_SIZE = 32 << 10,
    PK_STACK_SIZE_LIMIT = 65528 /* a record's size has 16 bits */
};

/* All zero is a good default. */
typedef struct pk_sampling {
    /* Set at most one. With neither, each hit of a tracepoint or breakpoint is a sample. */
    uint64_t frequency;
    uint64_t period;
    uint64_t branch_filter; /* PERF_SAMPLE_BRANCH_*; 0 for no branch stacks */
    uint64_t ring_size;     /* bytes for each CPU; 0 to suit the rate */
    uint32_t stacks;        /* enum pk_stacks */
    uint32_t stack_size;    /* bytes to copy with PK_STACKS_DWARF */
    uint32_t precise;       /* the least precise_ip of hardware events */
    uint32_t first_event;   /* the number that records give to the first event of the list */
    bool no_inherit;        /* leave out the threads and processes that the target starts */
    bool user_only;         /* leave out the kernel, unless an event's modifiers ask for it */
    bool offcpu;            /* add switches, and where allowed one more event for their stacks */
    bool payloads;          /* keep the raw data of tracepoints */
    bool data_addresses;
    bool skip_unsupported; /* an event that the machine lacks is marked so, and is no error */
} pk_sampling;

typedef struct pk_sampler pk_sampler;

/*
 * Opens the events, stopped. It never takes one event for another; what it has to give up, such as
 * the kernel's samples, it says in a notice. `events` and `target` must live until the sampler is
 * finished. On failure nothing is left open.
 */
pk_error *pk_sampler_open(const pk_events *events, const pk_sampling *sampling,
                          const pk_target *target, pk_sampler **opened);

pk_error *pk_sampler_start(pk_sampler *sampler);
int32_t pk_sampler_descriptor(const pk_sampler *sampler);
pk_error *pk_sampler_read(pk_sampler *sampler);
pk_error *pk_sampler_stop(pk_sampler *sampler);

/* Emits what is left and destroys the sampler, even if that fails. */
pk_error *pk_sampler_finish(pk_sampler *sampler);

/* Destroys it and emits nothing. NULL is ignored. */
void pk_sampler_destroy(pk_sampler *sampler);

#endif
