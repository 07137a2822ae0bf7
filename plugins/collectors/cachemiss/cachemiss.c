/*
 * The collector `cachemiss`: samples cycles and the cache roles of one mode for the hotspots, and
 * counts all roles over the same time for each process's summary. Both leave out the kernel.
 */
#include "events/cache.h"
#include "events/machine.h"
#include "perf_event/access.h"
#include "perf_event/engine.h"

#include <profkit/plugin.h>

#define USE_SIMULATION "`profkit cachemiss --simulate` needs no counters"

static const pk_option options[] = {
    PK_CACHE_MODE_OPTION,
    {.name = "frequency",
     .type = PK_OPTION_INTEGER,
     .letter = 'F',
     .default_value = "999",
     .help = "Samples a second, of each event",
     .minimum = 1,
     .maximum = 1000000},
    {.name = "period",
     .type = PK_OPTION_INTEGER,
     .letter = 'c',
     .help = "Sample each event every time that it has happened this often, not by frequency",
     .minimum = 1,
     .maximum = INT64_MAX},
    {.name = "stacks",
     .type = PK_OPTION_TEXT,
     .default_value = "none",
     .choices = PK_STACKS_CHOICES,
     .help = "How to take the stacks that charging samples to a caller needs"},
    PK_PMU_OPTION,
};

static pk_cache_mode mode_of(const pk_host *host)
{
    return (pk_cache_mode)pk_option_integer(host, "mode");
}

/* The two sides of a ratio are a group, so that they cover the same time however they multiplex. */
static pk_error *add_pair(pk_events *events, pk_cache_role refill)
{
    PK_AUTO_FREE char *pair =
        pk_format("{%s,%s}", pk_cache_role_name(refill), pk_cache_role_name(refill + 1));
    return pk_events_add(events, pair);
}

static pk_error *add_events(pk_engine *run)
{
    pk_error *error = pk_events_add(&run->sampled, "cycles");
    if (!error)
        error = pk_events_add(&run->counted, "{cycles,instructions}");
    for (pk_cache_role refill = 0; !error && refill < PK_CACHE_ROLES; refill += 2) {
        error = add_pair(&run->counted, refill);
        if (!error && pk_cache_role_mode(refill) == mode_of(run->host))
            error = add_pair(&run->sampled, refill);
    }
    return error;
}

static pk_error *create(const pk_host *host, void **self)
{
    const pk_value *frequency = host->option(host, "frequency");
    if (frequency->given && host->option(host, "period")->given)
        return pk_fail_usage("period", "give a frequency or a period, not both");
    pk_engine *run = pk_engine_create(host, pk_option_text(host, "pmu"));
    uint64_t period = (uint64_t)pk_option_integer(host, "period");
    run->sampling = (pk_sampling){
        .frequency = frequency->given ? (uint64_t)frequency->integer : 0,
        .period = period,
        .stacks = (uint32_t)pk_option_integer(host, "stacks"),
        .user_only = true,
        .skip_unsupported = true,
    };
    run->counting.user_only = true;
    run->sampled.all_roles = run->counted.all_roles = true;
    run->no_metrics = true;
    return pk_engine_hand_over(run, add_events(run), self);
}

/* Cycles alone would make a table with nothing about caches in it. */
static pk_error *check_counters(pk_engine *run)
{
    const char *reason = NULL;
    PK_EACH (event, &run->sampled.list) {
        if (event == run->sampled.list.rows)
            continue;
        if (event->encodings.count && pk_event_opens(event, true))
            return NULL;
        if (!reason && !event->encodings.count)
            reason = event->caveat;
    }
    if (!pk_events_have_core_pmu(&run->sampled))
        reason = "this machine has no hardware counters, as is usual for a virtual one";
    else if (!reason)
        reason = "the kernel refuses them; see /proc/sys/kernel/perf_event_paranoid";
    return pk_fail("no cache event can be sampled: %s; " USE_SIMULATION, reason);
}

static pk_error *open_run(void *self, const pk_target *target)
{
    pk_engine *run = self;
    run->counting.scope = target->pids.count || target->tids.count ? PK_PER_PROCESS : PK_PER_TARGET;
    PK_AUTO_VECTOR pk_metric_records metrics = {0};
    pk_cache_metrics(mode_of(run->host), true, &metrics);
    PK_EACH (metric, &metrics) {
        pk_metric_record column = *metric;
        pk_events_match_cores(&run->sampled, &column);
        pk_events_match_cores(&run->counted, metric);
    }
    pk_error *error = pk_replace_unavailable_samples(&run->sampled);
    if (error || (error = check_counters(run)) || (error = pk_engine_open(run, target)))
        return error;
    return pk_emit_metrics(run->host, &metrics);
}

static const pk_collector collector = PK_ENGINE_COLLECTOR(open_run);

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "cachemiss",
    .summary = "Where cache misses happen, and each process's miss rates, from hardware counters",
    .options = PK_ARRAY(options),
    .create = create,
    .destroy = pk_engine_destroy,
    .collector = &collector,
};
