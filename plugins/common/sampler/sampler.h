/*
 * A way to take samples other than perf_event's own. The collector `sample` finds it as this
 * extension of the plugin sampler-NAME, which it loads only to try it.
 */
#ifndef PLUGINS_COMMON_SAMPLER_SAMPLER_H
#define PLUGINS_COMMON_SAMPLER_SAMPLER_H

#include "perf_event/engine.h"
#include "sampler/waited.h"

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

#endif
