/*
 * A CPU vendor's own collector, on the SDK's perf_event engine. The made-up Acme 9 core can sample
 * loads that take longer than a threshold, which goes in config1. The engine does the rest: it
 * follows processes and their mappings, copies stacks and reports losses.
 *
 *     target: {command: [./server]}
 *     collectors:
 *       - {plugin: acme-loads, slower-than: 200}
 *
 * On any other CPU, try it with `event: page-faults`.
 */
#include "perf_event/sampler.h"

#include <profkit/plugin.h>

typedef struct slow_loads {
    pk_events events;
    pk_sampler *sampler;
} slow_loads;

static const pk_option options[] = {
    {.name = "event",
     .type = PK_OPTION_TEXT,
     .default_value = "r22",
     .help = "The event that takes a threshold"},
    {.name = "slower-than",
     .type = PK_OPTION_INTEGER,
     .default_value = "50",
     .help = "The least latency of a sampled load, in cycles",
     .minimum = 4,
     .maximum = 4095},
    {.name = "period",
     .type = PK_OPTION_INTEGER,
     .default_value = "101",
     .help = "Sample one in this many",
     .minimum = 1,
     .maximum = INT32_MAX},
};

static void destroy(void *self)
{
    slow_loads *loads = self;
    pk_sampler_destroy(loads->sampler);
    pk_events_clear(&loads->events);
    free(loads);
}

static pk_error *create(const pk_host *host, void **self)
{
    slow_loads *loads = PK_NEW(slow_loads);
    loads->events = (pk_events){.host = host, .sampling = true};
    PK_AUTO_FREE char *text =
        pk_format("%s/config1=%d,name=slow-loads/", pk_option_text(host, "event"),
                  (int)pk_option_integer(host, "slower-than"));
    pk_error *error = pk_events_add(&loads->events, text);
    if (error)
        destroy(loads);
    else
        *self = loads;
    return error;
}

static pk_error *open_run(void *self, const pk_target *target)
{
    slow_loads *loads = self;
    pk_sampling sampling = {
        .period = (uint64_t)pk_option_integer(loads->events.host, "period"),
        .stacks = PK_STACKS_FP,
        .user_only = true,
        .data_addresses = true,
    };
    return pk_sampler_open(&loads->events, &sampling, target, &loads->sampler);
}

static pk_error *start(void *self)
{
    return pk_sampler_start(((slow_loads *)self)->sampler);
}

static int32_t descriptor(void *self)
{
    return pk_sampler_descriptor(((slow_loads *)self)->sampler);
}

static pk_error *read_samples(void *self, uint32_t *finished)
{
    *finished = 0;
    return pk_sampler_read(((slow_loads *)self)->sampler);
}

static pk_error *stop(void *self)
{
    return pk_sampler_stop(((slow_loads *)self)->sampler);
}

static pk_error *finish(void *self)
{
    slow_loads *loads = self;
    return pk_sampler_finish(PK_TAKE(loads->sampler));
}

static const pk_collector collector = {
    .size = sizeof(pk_collector),
    .flags = PK_COLLECTOR_LIVE,
    .open = open_run,
    .start = start,
    .descriptor = descriptor,
    .read = read_samples,
    .stop = stop,
    .finish = finish,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "acme-loads",
    .summary = "Samples slow loads on the Acme 9 core",
    .version = "1.0",
    .options = PK_ARRAY(options),
    .create = create,
    .destroy = destroy,
    .collector = &collector,
};
