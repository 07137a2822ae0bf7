/* The collector `count`: it turns options into events and settings for the perf_event engine. */
#include "perf_event/counter.h"

#include <profkit/plugin.h>

#define SOFTWARE_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"
#define HARDWARE_EVENTS "cycles,instructions,branches,branch-misses"

typedef struct count {
    pk_events events;
    pk_counting counting;
    pk_counter *counter;
} count;

static const pk_option options[] = {
    {.name = "events",
     .type = PK_OPTION_LIST,
     .letter = 'e',
     .default_value = SOFTWARE_EVENTS "," HARDWARE_EVENTS,
     .help = "The events or metrics to count"},
    {.name = "interval",
     .type = PK_OPTION_DURATION,
     .letter = 'I',
     .help = "Also give the counts of each interval of this length",
     .minimum = PK_MILLISECOND,
     .maximum = INT64_MAX},
    {.name = "per",
     .type = PK_OPTION_TEXT,
     .default_value = "target",
     .help = "What gets counts of its own",
     .choices = PK_COUNT_SCOPE_CHOICES},
    {.name = "inherit",
     .type = PK_OPTION_BOOL,
     .default_value = "true",
     .help = "Include the threads and processes that the target starts"},
    {.name = "kernel",
     .type = PK_OPTION_BOOL,
     .default_value = "true",
     .help = "Include the kernel where that is allowed"},
    PK_PMU_OPTION,
};

static void destroy(void *instance)
{
    count *self = instance;
    pk_counter_destroy(self->counter);
    pk_events_clear(&self->events);
    free(self);
}

static pk_error *create(const pk_host *host, void **instance)
{
    count *self = PK_NEW(count);
    self->events = (pk_events){.host = host, .pmu = pk_option_text(host, "pmu")};
    self->counting = (pk_counting){.interval = pk_option_integer(host, "interval"),
                                   .scope = pk_option_integer(host, "per"),
                                   .no_inherit = !pk_option_integer(host, "inherit"),
                                   .user_only = !pk_option_integer(host, "kernel")};
    pk_error *error = pk_events_add_all(&self->events, pk_option_list(host, "events"));
    if (!error && !self->events.list.count)
        error = pk_fail_usage("events", "name at least one event; `profkit list` shows them");
    if (error)
        destroy(self);
    else
        *instance = self;
    return error;
}

static pk_error *open_target(void *instance, const pk_target *target)
{
    count *self = instance;
    pk_error *error = pk_counter_open(&self->events, &self->counting, target, &self->counter);
    return error ? error : pk_events_emit_metrics(&self->events);
}

static pk_error *start(void *self)
{
    return pk_counter_start(((count *)self)->counter);
}

static int32_t descriptor(void *self)
{
    return pk_counter_descriptor(((count *)self)->counter);
}

static pk_error *read_counts(void *self, uint32_t *finished)
{
    *finished = 0;
    return pk_counter_read(((count *)self)->counter);
}

static pk_error *stop(void *self)
{
    return pk_counter_stop(((count *)self)->counter);
}

static pk_error *finish(void *self)
{
    return pk_counter_finish(PK_TAKE(((count *)self)->counter));
}

static const pk_collector collector = {.size = sizeof collector,
                                       .flags = PK_COLLECTOR_LIVE,
                                       .open = open_target,
                                       .start = start,
                                       .descriptor = descriptor,
                                       .read = read_counts,
                                       .stop = stop,
                                       .finish = finish};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "count",
    .summary = "Counts events, through perf_event_open",
    .options = PK_ARRAY(options),
    .create = create,
    .destroy = destroy,
    .collector = &collector,
};
