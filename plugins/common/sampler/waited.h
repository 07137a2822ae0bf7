/* What a sampler that times waits itself tells the processor `offcpu`. */
#ifndef PLUGINS_COMMON_SAMPLER_WAITED_H
#define PLUGINS_COMMON_SAMPLER_WAITED_H

#include <stdint.h>

/*
 * A custom record that stands in for switch records, whose data is a pk_waited. Its thread has
 * waited that long since its last such record, or since before it was observed. The thread's next
 * sample of a PK_EVENT_SWITCH_OUT event has the same time, and the stack of the wait.
 */
#define PK_WAITED "profkit.waited/1"

enum pk_waited_flags {
    /* It is the sum of many short waits, and the stack is that of one of them. */
    PK_WAITED_SUM = 1 << 0,
    /* No sample follows. A sum then goes to the thread's last stack, and a single wait to none. */
    PK_WAITED_NO_SAMPLE = 1 << 1,
    /* The wait has not ended, and goes on with the same stack. */
    PK_WAITED_GOES_ON = 1 << 2,
    /*
     * These two are no waits. The first, of no thread, says that a thread counts as off the CPU
     * until it is first heard of, as one that joins a cgroup must. The second says that its thread
     * runs.
     */
    PK_WAITED_UNLESS_HEARD_OF = 1 << 3,
    PK_WAITED_RUNS = 1 << 4,
    /* The thread could have run all along, so nothing woke it. */
    PK_WAITED_PREEMPTED = 1 << 5,
    /* It is no wait. Its thread's next sample, of a PK_EVENT_WAKEUP event, is the stack of
     * `wakeup`. */
    PK_WAITED_WAKES = 1 << 6
};

#define PK_WAKER_NAME_SIZE 16

/* Leads from a wait to the stack of its waker. Both numbers mean nothing else. */
typedef struct pk_wakeup {
    uint32_t sleeper; /* one for each thread; 0 if no stack was taken */
    uint32_t number;  /* differs from that of the sleeper's earlier wakeups */
} pk_wakeup;

typedef struct pk_waited {
    uint64_t nanoseconds;
    uint64_t flags;    /* enum pk_waited_flags */
    uint64_t runnable; /* the part, at its end, in which the thread only lacked a CPU */
    pk_wakeup wakeup;
    char waker[PK_WAKER_NAME_SIZE]; /* a thread's name, timer, softirq or interrupt; or empty */
} pk_waited;

#endif
