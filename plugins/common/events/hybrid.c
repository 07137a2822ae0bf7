/* Keeping the two parts of a metric on the same types of core. */
#include "events/sources.h"

#include "base/text.h"

uint64_t pk_event_cores(const pk_events *events, const pk_event_spec *spec)
{
    uint64_t cores = 0;
    PK_EACH (encoding, &spec->encodings)
        cores |= encoding->hybrid ? UINT64_C(1) << encoding->core_type : PK_ALL_CORES;
    bool all = !cores || cores == PK_ALL_CORES ||
               (uint32_t)__builtin_popcountll(cores) == events->machine->cores.count;
    return all ? PK_ALL_CORES : cores;
}

uint64_t pk_common_cores(const pk_events *events, const pk_event_spec *a, const pk_event_spec *b)
{
    if (!a->encodings.count || !b->encodings.count)
        return PK_ALL_CORES;
    return pk_event_cores(events, a) & pk_event_cores(events, b);
}

bool pk_event_exceeds(const pk_events *events, const pk_event_spec *spec, uint64_t cores)
{
    return pk_event_cores(events, spec) & ~cores;
}

static const char *names_of(pk_events *events, uint64_t cores)
{
    PK_AUTO_VECTOR pk_scratch names = {0};
    for (uint32_t type = 0; type < events->machine->cores.count; type++)
        if (cores >> type & 1)
            pk_text_append(&names, "%s%s", names.count ? "+" : "",
                           events->machine->cores.rows[type].pmu->name);
    return pk_intern(&events->texts, names.count ? names.rows : "none");
}

pk_event_spec pk_event_on_cores(pk_events *events, const pk_event_spec *spec, uint64_t cores)
{
    pk_event_spec part = *spec;
    memset(&part.encodings, 0, sizeof part.encodings);
    PK_EACH (core, &events->machine->cores)
        if (cores >> (core - events->machine->cores.rows) & 1)
            pk_copy_encodings(events, core, spec, &part);
    part.flags |= part.encodings.count ? PK_EVENT_APPROXIMATE : PK_EVENT_UNSUPPORTED;
    part.caveat = part.encodings.count
                      ? pk_events_text(events,
                                       "it counts only on the cores of %s, as does the other "
                                       "event of its metric",
                                       names_of(events, cores))
                      : "no type of core has both events of its metric";
    return part;
}

static const pk_event_spec *find(const pk_events *events, const char *name)
{
    PK_EACH (spec, &events->list)
        if (pk_same_text(spec->name, name))
            return spec;
    return NULL;
}

static const char *name_on_cores(pk_events *events, const char *name, uint64_t cores)
{
    const pk_event_spec *whole = find(events, name);
    if (!pk_event_exceeds(events, whole, cores))
        return name;
    const char *part_name = pk_events_text(events, "%s/%s/", names_of(events, cores), name);
    if (!find(events, part_name)) {
        pk_event_spec part = pk_event_on_cores(events, whole, cores);
        part.name = part_name;
        pk_push(&events->list, part);
    }
    return part_name;
}

void pk_events_match_cores(pk_events *events, pk_metric_record *metric)
{
    const pk_event_spec *numerator = find(events, metric->numerator);
    const pk_event_spec *denominator = find(events, metric->denominator);
    if (!numerator || !denominator)
        return;
    uint64_t cores = pk_common_cores(events, numerator, denominator);
    metric->numerator = name_on_cores(events, metric->numerator, cores);
    metric->denominator = name_on_cores(events, metric->denominator, cores);
}
