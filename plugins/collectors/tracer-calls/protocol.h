/* What the BPF programs and the plugin tell each other. */
#ifndef PLUGINS_COLLECTORS_TRACER_CALLS_PROTOCOL_H
#define PLUGINS_COLLECTORS_TRACER_CALLS_PROTOCOL_H

#include "ebpf/shared.h"

enum {
    RING_SIZE = 32 << 20,
    MOST_FUNCTIONS = 64,
    MOST_SUMS = 16384,
    /* Numbers from here on are of 32-bit programs, and the very last one is any other. */
    SYSCALLS_OF_32_BIT = 1024,
    SYSCALL_LIMIT = 2048
};

struct settings {
    struct target target;
    __u64 stack_limit;
    __u64 pid_level; /* the depth of the plugin's pid namespace */
    __s32 own_pid;
    __u32 is_held; /* the target is a command that has yet to exec */
    __u32 is_on;
    __u32 has_recipes;
};

struct tallies {
    __u64 summed;  /* it changes when the map `sums` does */
    __u64 lost[2]; /* by `is_syscall` */
    __u64 entered[MOST_FUNCTIONS];
    __u64 left_early[MOST_FUNCTIONS];
};

/* A probe's cookie is these, and its function's number above them. */
enum probe_flags {
    PROBE_ENTRY = 1 << 0,
    PROBE_EXIT = 1 << 1,
    PROBE_EARLY = 1 << 2,   /* the exit is a jump to code that has no probes */
    PROBE_RESTART = 1 << 3, /* a jump back to the entry, which then begins no call */
    PROBE_GO = 1 << 4,
    PROBE_NUMBER_SHIFT = 8
};

enum record_kind {
    RECORD_STACK,
    RECORD_CAPTURED,
    RECORD_CALL
};

/* The pieces of a thread's stacks come before the record of its call. `size` bytes follow. */
struct record {
    __u16 kind;
    __u16 size;
    __s32 tid;
    __u64 address;
};

/* What was called, by whom, and how it ended. */
struct callee {
    __u64 address; /* of a function's entry */
    __s32 pid;
    __s32 tid;
    __u16 is_syscall;
    __u16 number;
    __u16 error;
    __u16 length_class; /* only in the key of a sum */
};

struct call {
    struct record header;
    struct callee callee;
    __u64 ended_at; /* on the monotonic clock */
    __u64 length;
    __u32 cpu;
    __u32 reserved;
    __u64 registers[REGISTER_WORDS];
};

/* Calls for whose stacks the ring had no room. It only grows. */
struct sum {
    __u64 calls;
    __u64 length;
    __u64 ended_at;
};

#endif
