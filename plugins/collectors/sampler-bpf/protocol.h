/* What the BPF programs and the plugin tell each other. */
#ifndef PLUGINS_COLLECTORS_SAMPLER_BPF_PROTOCOL_H
#define PLUGINS_COLLECTORS_SAMPLER_BPF_PROTOCOL_H

#include "ebpf/shared.h"

/*
 * A timer can interrupt the copy for a wait or a waker, so it has its own pieces and its own cache.
 */
enum channel {
    CHANNEL_SAMPLES,
    CHANNEL_WAITS,
    CHANNELS
};

/*
 * Outer pages of a stack seldom change. For each CPU and channel the plugin keeps the last page
 * that it got in each slot of a cache, and the program keeps its hash.
 */
#define CACHE_SLOTS 4096

enum piece_kind {
    PIECE_BYTES,    /* `size` bytes follow */
    PIECE_PAGE,     /* the same, and they go into `slot` */
    PIECE_CACHED,   /* the `size` bytes are in the cache, from `slot` on */
    PIECE_CAPTURED, /* `size` bytes follow, of those that a recipe copies */
    PIECE_END       /* the sample is next, and stands for `size` periods */
};

/* The pieces of a copy go into the CPU's ring, just before their sample. */
struct piece {
    __u64 address;
    __u32 size;
    __u16 slot;
    __u8 kind;
    __u8 channel : 1;
    __u8 is_first : 1;
};

enum waker_kind {
    WAKER_UNKNOWN,
    WAKER_NONE, /* the thread did not sleep */
    WAKER_THREAD,
    WAKER_TIMER,
    WAKER_SOFTIRQ,
    WAKER_INTERRUPT
};

#define CONTEXT_SPANS 9

/* Code of the kernel whose callees wake threads for some other cause than the current thread. */
struct context_span {
    pk_span code;
    __u64 kind; /* enum waker_kind */
};

struct settings {
    __u64 stack_limit; /* 0 to copy nothing */
    __u64 send_limit;  /* bytes of one copy, so that it fits in a ring; the rest is cut off */
    __u64 hash_seed;
    struct target target;
    __u32 times_waits; /* it is 0 during a pause */
    __u32 has_recipes;
    __u32 is_held;                               /* the target is a command that has yet to exec */
    __u32 knows_contexts;                        /* 0 if wakers cannot be told from interrupts */
    struct context_span contexts[CONTEXT_SPANS]; /* the first that holds an address counts */
};

/* What is not told yet of a thread's waits. */
struct untold_waits {
    __u64 short_sum;
    __u64 runnable; /* the part of that sum in which the thread only lacked a CPU */
    __u64 lost;     /* waits whose records did not fit in the ring */
    __u64 switches;
};

enum wait_kind {
    WAIT_ONE,
    WAIT_SUM,
    WAIT_REST, /* the thread exits, and the sample's stack is of no wait */
    WAIT_LEFT, /* the same, but it has left the cgroup */
    WAIT_WAKES /* the thread ends another's wait, and the sample has its own stack */
};

struct waker {
    __u32 kind;    /* enum waker_kind */
    __u32 sleeper; /* with `number`, a pk_wakeup */
    __u32 number;
    char comm[16];
};

/* The raw data of a sample of a wait. */
struct wait_record {
    struct untold_waits waits; /* `short_sum` is the length of a single wait too */
    __u64 ended_at;            /* on the monotonic clock */
    __u32 kind;
    struct waker waker;
};

#define KERNEL_DEPTH 64

/* A thread of the target, as the iterator finds it. */
struct thread_state {
    __s32 pid;
    __s32 tid;
    __u64 left_at;  /* on the monotonic clock; 0 if it was not waiting */
    __u64 woken_at; /* likewise; 0 if it is still asleep */
    __u64 all_switches;
    struct untold_waits waits;
    pk_thread_facts facts;
    __u32 is_on_cpu;
    __u32 kernel_depth;
    __u64 registers[REGISTER_WORDS];
    __u64 kernel_stack[KERNEL_DEPTH];
};

#endif
