/* Which metrics can be worked out from a list of events. */
#include "events/sources.h"

#include "base/text.h"

#define RATE(name, part, whole, description)     \
    {                                            \
        name, part, whole, 100, "%", description \
    }
#define PER_THOUSAND(name, part, description)                                  \
    {                                                                          \
        name, part, "instructions", 1000, "per 1000 instructions", description \
    }

static const pk_pmu_metric generic[] = {
    {"cpus-utilized", "task-clock", NULL, 1, "CPUs", "CPU time over elapsed time"},
    {"frequency", "cycles", "task-clock", 1, "GHz", "The clock rate while running"},
    {"ipc", "instructions", "cycles", 1, NULL, "Instructions per cycle"},
    RATE("frontend-stall-rate", "stalled-cycles-frontend", "cycles",
         "Cycles with nothing to issue"),
    RATE("backend-stall-rate", "stalled-cycles-backend", "cycles",
         "Cycles spent waiting to execute"),
    RATE("branch-miss-rate", "branch-misses", "branches", "Branches that were mispredicted"),
    RATE("cache-miss-rate", "cache-misses", "cache-references", "Cache references that missed"),
    RATE("l1i-miss-rate", "l1i-refill", "l1i-access", "Level 1 fetches that missed"),
    RATE("l2i-miss-rate", "l2i-refill", "l2i-access", "Level 2 fetches that missed"),
    RATE("l1d-miss-rate", "l1d-refill", "l1d-access", "Level 1 data accesses that missed"),
    RATE("l2d-miss-rate", "l2d-refill", "l2d-access", "Level 2 data accesses that missed"),
    RATE("l1-dcache-load-miss-rate", "L1-dcache-load-misses", "L1-dcache-loads",
         "Loads that missed the level 1 data cache"),
    RATE("l1-icache-load-miss-rate", "L1-icache-load-misses", "L1-icache-loads",
         "Loads that missed the level 1 instruction cache"),
    RATE("llc-load-miss-rate", "LLC-load-misses", "LLC-loads",
         "Loads that missed the last-level cache"),
    RATE("dtlb-load-miss-rate", "dTLB-load-misses", "dTLB-loads", "Loads that missed the data TLB"),
    RATE("itlb-load-miss-rate", "iTLB-load-misses", "iTLB-loads",
         "Loads that missed the instruction TLB"),
    PER_THOUSAND("branch-mpki", "branch-misses", "Mispredicted branches"),
    PER_THOUSAND("cache-mpki", "cache-misses", "Cache misses"),
    PER_THOUSAND("l1i-mpki", "l1i-refill", "Level 1 instruction refills"),
    PER_THOUSAND("l2i-mpki", "l2i-refill", "Level 2 instruction refills"),
    PER_THOUSAND("l1d-mpki", "l1d-refill", "Level 1 data refills"),
    PER_THOUSAND("l2d-mpki", "l2d-refill", "Level 2 data refills"),
};

static const pk_pmu_metric *find(const pk_catalogue *metrics, const char *name)
{
    PK_EACH (entry, metrics)
        if (strcasecmp(entry->name, name) == 0)
            return entry->metric;
    return NULL;
}

static void list(pk_array metrics, pk_catalogue *catalogue)
{
    PK_EACH_ROW (pk_pmu_metric, metric, metrics)
        if (!find(catalogue, metric->name))
            pk_push(catalogue, (pk_catalogue_entry){metric->name, metric->description, metric});
}

void pk_metrics_list(pk_events *events, pk_catalogue *catalogue)
{
    list((pk_array)PK_ARRAY(generic), catalogue);
    if (!events->machine)
        return;
    PK_EACH (core, &events->machine->cores)
        for (const pk_pmu_table *table = core->table; table; table = table->base)
            list(table->metrics, catalogue);
}

const pk_pmu_metric *pk_metric_find(pk_events *events, const char *name)
{
    PK_AUTO_VECTOR pk_catalogue all = {0};
    pk_metrics_list(events, &all);
    return find(&all, name);
}

/* The privilege levels that an event counts in, as a modifier; "" for all. */
static pk_short_text levels_of(const pk_event_spec *event)
{
    pk_short_text levels = {0};
    if (event->levels_given && event->encodings.count) {
        const struct perf_event_attr *attr = &event->encodings.rows[0].attr;
        snprintf(levels.text, sizeof levels.text, ":%s%s%s", attr->exclude_user ? "" : "u",
                 attr->exclude_kernel ? "" : "k", attr->exclude_hv ? "" : "h");
    }
    return levels;
}

static bool are_comparable(const pk_events *events, const pk_event_spec *a, const pk_event_spec *b)
{
    uint64_t cores = pk_common_cores(events, a, b);
    return strcmp(levels_of(a).text, levels_of(b).text) == 0 &&
           !pk_event_exceeds(events, a, cores) && !pk_event_exceeds(events, b, cores);
}

/* One in the same group is preferred. */
static const pk_event_spec *find_partner(const pk_events *events, const pk_event_spec *numerator,
                                         const char *name)
{
    const pk_event_spec *best = NULL;
    PK_EACH (event, &events->list)
        if (strcasecmp(event->plain_name, name) == 0 && are_comparable(events, event, numerator) &&
            (!best || event->group == numerator->group))
            best = event;
    return best;
}

static bool is_defined(const pk_metric_records *metrics, const char *name)
{
    PK_EACH (metric, metrics)
        if (strcmp(metric->name, name) == 0)
            return true;
    return false;
}

pk_metric_record pk_metric_to_record(const pk_pmu_metric *metric)
{
    return (pk_metric_record){
        .header = PK_RECORD_HEADER(pk_metric_record, PK_RECORD_METRIC),
        .name = metric->name,
        .unit = metric->unit,
        .numerator = metric->numerator,
        .denominator = metric->denominator,
        .description = metric->description,
        .scale = metric->scale,
    };
}

static void add_if_measured(pk_events *events, const pk_pmu_metric *metric,
                            pk_metric_records *metrics)
{
    PK_EACH (event, &events->list) {
        if (strcasecmp(event->plain_name, metric->numerator) != 0)
            continue;
        const pk_event_spec *partner =
            metric->denominator ? find_partner(events, event, metric->denominator) : NULL;
        pk_metric_record record = pk_metric_to_record(metric);
        record.name = pk_events_text(events, "%s%s", metric->name, levels_of(event).text);
        record.header.flags = events->sampling && partner ? PK_METRIC_COLUMN : 0;
        record.numerator = event->name;
        record.denominator = partner ? partner->name : NULL;
        if ((partner || !metric->denominator) && !is_defined(metrics, record.name))
            pk_push(metrics, record);
    }
}

void pk_events_metrics(pk_events *events, pk_metric_records *metrics)
{
    PK_AUTO_VECTOR pk_catalogue all = {0};
    pk_metrics_list(events, &all);
    PK_EACH (entry, &all)
        add_if_measured(events, entry->metric, metrics);
}
