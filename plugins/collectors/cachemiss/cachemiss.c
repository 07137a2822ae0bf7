/*
 * The collector `cachemiss`: samples cycles and the cache roles of one mode for the hotspots, and
 * counts all roles over the same time for each process's summary. Both leave out the kernel.
 */
#include "events/cache.h"
#include "perf_event/access.h"
#include "perf_event/counter.h"
#include "perf_event/sampler.h"

#include <profkit/plugin.h>

#define USE_SIMULATION "`profkit cachemiss --simulate` needs no counters"

typedef struct cachemiss {
    const pk_host *host;
    pk_cache_mode mode;
    pk_events sampled;
    pk_events counted;
    pk_sampler *sampler;
    pk_counter *counter;
} cachemiss;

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

static void destroy(void *self)
{
    cachemiss *run = self;
    pk_sampler_destroy(run->sampler);
    pk_counter_destroy(run->counter);
    pk_events_clear(&run->sampled);
    pk_events_clear(&run->counted);
    free(run);
}

/* Each on its own, so that one which the hardware cannot place does not stop the others. */
static pk_error *add_sampled(cachemiss *run)
{
    pk_error *error = pk_events_add(&run->sampled, "cycles");
    for (pk_cache_role role = 0; !error && role < PK_CACHE_ROLES; role++)
        if (pk_cache_role_mode(role) == run->mode)
            error = pk_events_add(&run->sampled, pk_cache_role_name(role));
    return error;
}

/* The two sides of a ratio are a group, so that they cover the same time however they multiplex. */
static pk_error *add_counted(cachemiss *run)
{
    pk_error *error = pk_events_add(&run->counted, "{cycles,instructions}");
    for (pk_cache_role refill = 0; !error && refill < PK_CACHE_ROLES; refill += 2) {
        PK_AUTO_FREE char *pair =
            pk_format("{%s,%s}", pk_cache_role_name(refill), pk_cache_role_name(refill + 1));
        error = pk_events_add(&run->counted, pair);
    }
    return error;
}

static pk_error *create(const pk_host *host, void **self)
{
    if (host->option(host, "frequency")->given && host->option(host, "period")->given)
        return pk_fail_usage("period", "give a frequency or a period, not both");
    cachemiss *run = PK_NEW(cachemiss);
    run->host = host;
    run->mode = (pk_cache_mode)pk_option_integer(host, "mode");
    run->counted = (pk_events){.host = host, .pmu = pk_option_text(host, "pmu"), .all_roles = true};
    run->sampled = run->counted;
    run->sampled.sampling = true;
    pk_error *error = add_sampled(run);
    if (!error)
        error = add_counted(run);
    if (error)
        destroy(run);
    else
        *self = run;
    return error;
}

/* Cycles alone would make a table with nothing about caches in it. */
static pk_error *check_counters(cachemiss *run)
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

static pk_error *open_events(cachemiss *run, const pk_target *target)
{
    uint64_t period = (uint64_t)pk_option_integer(run->host, "period");
    pk_sampling sampling = {
        .frequency = period ? 0 : (uint64_t)pk_option_integer(run->host, "frequency"),
        .period = period,
        .stacks = (uint32_t)pk_option_integer(run->host, "stacks"),
        .user_only = true,
        .skip_unsupported = true,
    };
    bool follows_processes = target->pids.count || target->tids.count;
    pk_counting counting = {
        .scope = follows_processes ? PK_PER_PROCESS : PK_PER_TARGET,
        .first_event = run->sampled.list.count,
        .user_only = true,
    };
    pk_error *error = pk_sampler_open(&run->sampled, &sampling, target, &run->sampler);
    return error ? error : pk_counter_open(&run->counted, &counting, target, &run->counter);
}

static pk_error *open_run(void *self, const pk_target *target)
{
    cachemiss *run = self;
    pk_error *error = check_counters(run);
    if (!error)
        error = open_events(run, target);
    if (!error)
        error = pk_events_emit_tables(&run->counted);
    return error ? error : pk_cache_emit_metrics(run->host, run->mode, true);
}

static pk_error *start(void *self)
{
    cachemiss *run = self;
    pk_error *error = pk_sampler_start(run->sampler);
    return error ? error : pk_counter_start(run->counter);
}

static int32_t descriptor(void *self)
{
    return pk_sampler_descriptor(((cachemiss *)self)->sampler);
}

static pk_error *read_both(void *self, uint32_t *finished)
{
    cachemiss *run = self;
    *finished = 0;
    pk_error *error = pk_sampler_read(run->sampler);
    return error ? error : pk_counter_read(run->counter);
}

static pk_error *stop(void *self)
{
    cachemiss *run = self;
    pk_error *error = pk_counter_stop(run->counter);
    return error ? error : pk_sampler_stop(run->sampler);
}

static pk_error *finish(void *self)
{
    cachemiss *run = self;
    pk_error *error = pk_sampler_finish(PK_TAKE(run->sampler));
    return error ? error : pk_counter_finish(PK_TAKE(run->counter));
}

static const pk_collector collector = {
    .size = sizeof collector,
    .flags = PK_COLLECTOR_LIVE,
    .open = open_run,
    .start = start,
    .descriptor = descriptor,
    .read = read_both,
    .stop = stop,
    .finish = finish,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "cachemiss",
    .summary = "Where cache misses happen, and each process's miss rates, from hardware counters",
    .options = PK_ARRAY(options),
    .create = create,
    .destroy = destroy,
    .collector = &collector,
};
