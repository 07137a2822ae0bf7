/*
 * A tracer records what a program does, such as allocations or calls, beside the samples of the
 * collector `sample` or in their place. It is this extension of the plugin tracer-NAME.
 */
#ifndef PLUGINS_COMMON_RUNTIME_TRACER_H
#define PLUGINS_COMMON_RUNTIME_TRACER_H

#include "perf_event/settings.h"
#include "runtime/runtimes.h"

#include <profkit/collector.h>

#define PK_TRACER "profkit.tracer/1"

enum {
    PK_EVENTS_OF_TRACER = 2,
    PK_TRACED_STACK_LIMIT = 1 << 20
};

/* It outlives the tracer. */
typedef struct pk_tracing {
    pk_runtimes *runtimes; /* its host has the options of `sample`, and takes the records */
    const pk_sampling *sampling;
    uint32_t stack_limit; /* 0 if no stacks are wanted */
    bool has_sampler;     /* which tells the host of processes and their mappings */
} pk_tracing;

typedef struct pk_tracer {
    uint32_t size;
    uint32_t reserved;
    /* For one run. Its events are numbered from `first_event`. */
    void *(*create)(const pk_tracing *tracing, uint32_t first_event);
    void (*destroy)(void *self);
    pk_collector calls; /* it has every one. `read` must emit all that happened before the call */
} pk_tracer;

/* A sample that captured nothing must say so, or its runtime would be read long afterwards. */
static inline pk_array pk_captured_or_nothing(const void *bytes, uint32_t size)
{
    static const pk_piece_header nothing = {.step = PK_LAST_PIECE};
    return size ? (pk_array){bytes, size, 1} : (pk_array){&nothing, sizeof nothing, 1};
}

#endif
