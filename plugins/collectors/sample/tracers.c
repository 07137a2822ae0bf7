#include "tracers.h"

#include "base/system.h"

#include <sys/epoll.h>

bool tracers_want_heap(const pk_host *host)
{
    return pk_option_integer(host, "heap") || host->option(host, "heap-every")->given;
}

bool tracers_want_calls(const pk_host *host)
{
    return pk_option_list(host, "calls").count || pk_option_integer(host, "syscalls");
}

static pk_error *load(struct tracers *self, const char *name, uint32_t first_event)
{
    const pk_host *host = &self->tracing.runtimes->host;
    const pk_tracer *plugin;
    pk_error *error = host->extension(host, name, PK_TRACER, (const void **)&plugin);
    first_event += self->all.count * PK_EVENTS_OF_TRACER;
    if (!error)
        pk_push(&self->all, (struct tracer){plugin, plugin->create(&self->tracing, first_event)});
    return error;
}

pk_error *tracers_load(struct tracers *self, uint32_t first_event)
{
    const pk_host *host = &self->tracing.runtimes->host;
    if (self->all.count)
        return NULL;
    pk_error *error = tracers_want_heap(host) ? load(self, "tracer-heap", first_event) : NULL;
    return error || !tracers_want_calls(host) ? error : load(self, "tracer-calls", first_event);
}

/* Makes a call of each, until one fails. */
#define CALL_EACH(tracers, call, ...)                                                   \
    __extension__({                                                                     \
        pk_error *error_ = NULL;                                                        \
        PK_EACH (tracer, &(tracers)->all)                                               \
            error_ = error_ ?: tracer->plugin->calls.call(tracer->self, ##__VA_ARGS__); \
        error_;                                                                         \
    })

pk_error *tracers_wrap(struct tracers *self, uint32_t target_flags, pk_array command)
{
    return CALL_EACH(self, wrap, target_flags, command, &command);
}

pk_error *tracers_open(struct tracers *self, const pk_target *target)
{
    self->clock = target->clock;
    self->read_to = self->all.count ? 0 : UINT64_MAX;
    return CALL_EACH(self, open, target);
}

pk_error *tracers_start(struct tracers *self)
{
    return CALL_EACH(self, start);
}

pk_error *tracers_read(struct tracers *self)
{
    if (self->all.count)
        self->read_to = pk_now(self->clock);
    return CALL_EACH(self, read, &(uint32_t){0});
}

pk_error *tracers_stop(struct tracers *self)
{
    return CALL_EACH(self, stop);
}

pk_error *tracers_finish(struct tracers *self)
{
    self->read_to = UINT64_MAX;
    return CALL_EACH(self, finish);
}

void tracers_watch(const struct tracers *self, int poller)
{
    PK_EACH (tracer, &self->all)
        epoll_ctl(poller, EPOLL_CTL_ADD, tracer->plugin->calls.descriptor(tracer->self),
                  &(struct epoll_event){.events = EPOLLIN});
}

void tracers_unload(struct tracers *self)
{
    PK_EACH (tracer, &self->all)
        tracer->plugin->destroy(tracer->self);
    pk_vector_clear(&self->all);
}
