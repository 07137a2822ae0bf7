/* How the engine of engine.h samples and counts. Set fields by name: more may come. */
#ifndef PROFKIT_PERF_EVENT_SETTINGS_H
#define PROFKIT_PERF_EVENT_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

enum pk_stacks {
    PK_STACKS_DWARF = 0, /* registers and a copy of the stack, for an unwinder */
    PK_STACKS_FP = 1,    /* the kernel follows frame pointers */
    PK_STACKS_NONE = 2
};

/* The choices of an option whose index is an enum pk_stacks. */
#define PK_STACKS_CHOICES "dwarf|fp|none"

/* All zero is a good default. */
typedef struct pk_sampling {
    /* Set at most one. With neither it is 999 Hz, or each hit of a tracepoint or breakpoint. */
    uint64_t frequency;
    uint64_t period;
    uint64_t branch_filter; /* PERF_SAMPLE_BRANCH_*; 0 for no branch stacks */
    uint64_t ring_size;     /* bytes for each CPU; 0 to suit the rate */
    uint32_t stacks;        /* enum pk_stacks */
    uint32_t stack_size;    /* bytes to copy with PK_STACKS_DWARF; 0 for 32 KiB */
    uint32_t precise;       /* the least precise_ip of hardware events */
    bool no_inherit;        /* leave out the threads and processes that the target starts */
    bool user_only;         /* leave out the kernel, unless an event's modifiers ask for it */
    bool offcpu;            /* add switches, and where allowed one more event for their stacks */
    bool payloads;          /* keep the raw data of tracepoints */
    bool data_addresses;
    bool skip_unsupported; /* an event that the machine lacks is marked so, and is no error */
    const struct pk_sampler_hooks *hooks; /* the bundled samplers' own, as is the next */
    struct pk_recipes *recipes;
    /* [2] So many events at the end of the list, in the first's group, are read at its samples. */
    uint32_t read_events;
    double cpu_limit; /* [2] the percent of one CPU that this process may use; 0 for any */
} pk_sampling;

/* What gets a count of its own. docs/counting.md has the limits for threads that are new. */
enum pk_count_scope {
    PK_PER_TARGET = 0,
    PK_PER_THREAD = 1, /* not for a cgroup or the whole system, nor is the next */
    PK_PER_PROCESS = 2,
    PK_PER_CPU = 3
};

/* The choices of an option whose index is an enum pk_count_scope. */
#define PK_COUNT_SCOPE_CHOICES "target|thread|process|cpu"

/* All zero is a good default. */
typedef struct pk_counting {
    uint64_t interval; /* also emit the counts of each interval of this length */
    uint32_t scope;    /* enum pk_count_scope */
    bool no_inherit;   /* leave out the threads and processes that the target starts */
    bool user_only;    /* leave out the kernel, unless an event's modifiers ask for it */
} pk_counting;

#endif
