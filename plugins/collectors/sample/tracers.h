/* The tracers that the options ask for, driven as one. */
#ifndef PLUGINS_COLLECTORS_SAMPLE_TRACERS_H
#define PLUGINS_COLLECTORS_SAMPLE_TRACERS_H

#include "runtime/tracer.h"

struct tracers {
    pk_tracing tracing;
    PK_VECTOR(struct tracer {
        const pk_tracer *plugin;
        void *self;
    }) all;
    uint64_t read_to; /* on the target's clock: all that is older has been emitted */
    int32_t clock;
};

bool tracers_want_heap(const pk_host *host);
bool tracers_want_calls(const pk_host *host);

/* Loads them for one run, unless that has been done. */
pk_error *tracers_load(struct tracers *self, uint32_t first_event);

pk_error *tracers_wrap(struct tracers *self, uint32_t target_flags, pk_array command);
pk_error *tracers_open(struct tracers *self, const pk_target *target);
pk_error *tracers_start(struct tracers *self);
pk_error *tracers_read(struct tracers *self);
pk_error *tracers_stop(struct tracers *self);
pk_error *tracers_finish(struct tracers *self);

/* Makes `poller`, an epoll descriptor, ready whenever one of them is. */
void tracers_watch(const struct tracers *self, int poller);

void tracers_unload(struct tracers *self);

#endif
