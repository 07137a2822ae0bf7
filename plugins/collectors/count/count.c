/* The collector `count`: it turns options into events and settings for the perf_event engine. */
#include "perf_event/engine.h"

#include <profkit/plugin.h>

#define SOFTWARE_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"
#define HARDWARE_EVENTS "cycles,instructions,branches,branch-misses"

/* What each level of detail adds, as with perf. */
static const char *const DETAILS[] = {
    "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
    "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
    "L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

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
    {.name = "detail",
     .type = PK_OPTION_INTEGER,
     .help = "Also count the data caches; with 2 the instruction cache and TLBs; with 3 prefetches",
     .maximum = PK_COUNT_OF(DETAILS)},
};

static pk_error *create(const pk_host *host, void **self)
{
    pk_engine *engine = pk_engine_create(host, pk_option_text(host, "pmu"));
    engine->counting = (pk_counting){.interval = pk_option_integer(host, "interval"),
                                     .scope = pk_option_integer(host, "per"),
                                     .no_inherit = !pk_option_integer(host, "inherit"),
                                     .user_only = !pk_option_integer(host, "kernel")};
    pk_error *error = pk_events_add_all(&engine->counted, pk_option_list(host, "events"));
    for (uint32_t level = 0; !error && level < PK_COUNT_OF(DETAILS); level++)
        if (level < pk_option_integer(host, "detail"))
            error = pk_events_add(&engine->counted, DETAILS[level]);
    if (!error && !engine->counted.list.count)
        error = pk_fail_usage("events", "name at least one event; `profkit list` shows them");
    return pk_engine_hand_over(engine, error, self);
}

static const pk_collector collector = PK_ENGINE_COLLECTOR(pk_engine_open);

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "count",
    .summary = "Counts events, through perf_event_open",
    .options = PK_ARRAY(options),
    .create = create,
    .destroy = pk_engine_destroy,
    .collector = &collector,
};
