/*
 * A way to take samples other than perf_event's own. The collector `sample` finds it as this
 * extension of the plugin sampler-NAME, which it loads only to try it.
 */
#ifndef PLUGINS_COMMON_SAMPLER_SAMPLER_H
#define PLUGINS_COMMON_SAMPLER_SAMPLER_H

#include "perf_event/engine.h"

#define PK_SAMPLER "profkit.sampler/1"

/* The most that these samplers copy of a stack, and their default. */
#define PK_WHOLE_STACK_LIMIT (16 << 20)

typedef struct pk_sampler_calls {
    uint32_t size;
    uint32_t reserved;
    /*
     * Takes what it needs, or says what is missing and how to get it. It emits and logs nothing,
     * since another sampler may be tried next. `request` has the host, the events and the settings,
     * whose `stack_size` is set. It and the target live until `destroy`.
     */
    pk_error *(*prepare)(pk_engine *request, const pk_target *target, void **self);

    /*
     * The rest are those of a pk_collector, for one run. Those between `open` and `destroy` may be
     * NULL in a sampler that opens `request` as an engine, which then gets them.
     */
    pk_error *(*open)(void *self);
    pk_error *(*start)(void *self);
    int32_t (*descriptor)(void *self);
    pk_error *(*read)(void *self, uint32_t *finished);
    pk_error *(*stop)(void *self);
    pk_error *(*finish)(void *self);
    void (*destroy)(void *self);
} pk_sampler_calls;

/*
 * A custom record that stands in for switch records, whose data is a pk_waited. Its thread has
 * waited that long since its last such record, or since it was first observed. The thread's next
 * sample of a PK_EVENT_SWITCH_OUT event has the same time, and the stack of the wait.
 */
#define PK_WAITED "profkit.waited/1"

enum pk_waited_flags {
    /* It is the sum of many short waits, and the stack is that of one of them. */
    PK_WAITED_SUM = 1 << 0,
    /* No sample follows. A sum then goes to the thread's last stack, and a single wait to none. */
    PK_WAITED_NO_SAMPLE = 1 << 1
};

typedef struct pk_waited {
    uint64_t nanoseconds;
    uint64_t flags; /* enum pk_waited_flags */
} pk_waited;

#endif
