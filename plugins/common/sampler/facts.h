/* What a sampler knows of a thread, to find its stacks by. It is compiled into BPF too. */
#ifndef PLUGINS_COMMON_SAMPLER_FACTS_H
#define PLUGINS_COMMON_SAMPLER_FACTS_H

#include <linux/types.h>
#include <stdbool.h>

#define PK_INLINE static inline __attribute__((always_inline))

typedef struct pk_span {
    __u64 start;
    __u64 end;
} pk_span;

/* What is known of the thread. Each field but the first two may be 0. */
typedef struct pk_thread_facts {
    __u64 sp;
    __u64 limit; /* of each span's size */
    __u64 fp;
    __u64
        thread_pointer; /* the C library keeps it just above the stack of a thread that it starts */
    __u64 main_stack_top; /* `start_stack` in /proc/PID/stat */
    __u64 go_register;    /* r14 or x28, where Go code keeps its goroutine */
    pk_span signal_stack; /* from sigaltstack() */
    void *context;        /* for the includer */
} pk_thread_facts;

enum {
    PK_SPAN_COUNT = 3
};

PK_INLINE bool span_holds(pk_span span, __u64 address)
{
    return address >= span.start && address < span.end;
}

#endif
