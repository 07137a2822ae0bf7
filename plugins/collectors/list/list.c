/* The collector `list`: a catalogue of events and metrics, and which of them open here. */
#include "base/text.h"
#include "events/catalogue.h"
#include "events/definitions.h"
#include "events/machine.h"
#include "perf_event/access.h"

#include <fnmatch.h>
#include <profkit/plugin.h>

/* In the order of pk_category. */
static const char *const categories[PK_CATEGORIES] = {"hw", "sw", "cache", "tp", "raw", "metric"};

static const char *const perfs_categories[PK_CATEGORIES] = {
    "hardware", "software", "hwcache", "tracepoint", "pmu", "metricgroup"};

static const pk_option options[] = {
    {.name = "category",
     .type = PK_OPTION_TEXT,
     .choices = "hw|sw|cache|tp|raw|metric",
     .help = "List only one kind of name"},
    {.name = "pattern",
     .type = PK_OPTION_TEXT,
     .help = "List only the names that contain this text or match this shell pattern"},
    PK_PMU_OPTION,
};

typedef struct listing {
    pk_events events;
    const char *pattern;
    uint32_t event_count;
    uint32_t metric_count;
    /* Closing a tracepoint takes the kernel tens of milliseconds, so one answers for all. */
    bool tried_tracepoint;
    bool tracepoints_open;
} listing;

static bool matches(const char *pattern, const char *name)
{
    return !pattern || strcasestr(name, pattern) || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

/* As with perf, a category's name in the place of the pattern stands for all that it has. */
static bool names_category(const char *word, pk_category category)
{
    return pk_same_text(word, perfs_categories[category]);
}

static bool opens(listing *list, pk_category category, const pk_event_spec *spec)
{
    if (category != PK_CATEGORY_TRACEPOINT)
        return spec->encodings.count && pk_event_opens(spec, false);
    if (!list->tried_tracepoint)
        list->tracepoints_open = pk_event_opens(spec, false);
    list->tried_tracepoint = true;
    return list->tracepoints_open;
}

static pk_error *emit_event(listing *list, pk_category category, const pk_catalogue_entry *entry)
{
    pk_event_record record = {.header = PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT)};
    pk_events_reset(&list->events);
    pk_error *refusal = pk_events_add(&list->events, entry->name);
    const char *caveat = refusal ? refusal->message : list->events.list.rows[0].caveat;
    if (!refusal)
        record = pk_events_record(&list->events, 0);
    if (!refusal && category == PK_CATEGORY_RAW)
        record.source = pk_events_encoding_text(&list->events, list->events.list.rows);
    if (refusal || !opens(list, category, list->events.list.rows))
        record.header.flags |= PK_EVENT_UNSUPPORTED;

    PK_AUTO_FREE char *both =
        entry->description && caveat ? pk_format("%s (%s)", entry->description, caveat) : NULL;
    record.header.flags |= PK_EVENT_LISTED;
    record.event = list->event_count++;
    record.name = entry->name;
    record.category = categories[category];
    record.description = both ? both : caveat ? caveat : entry->description;
    pk_error *error = pk_emit(list->events.host, &record.header);
    pk_error_destroy(refusal);
    return error;
}

static pk_error *emit_metric(listing *list, const pk_pmu_metric *metric)
{
    pk_metric_record record = pk_metric_to_record(metric);
    record.header.flags = PK_METRIC_LISTED;
    list->metric_count++;
    return pk_emit(list->events.host, &record.header);
}

static pk_error *emit_category(listing *list, pk_category category)
{
    PK_AUTO_VECTOR pk_catalogue catalogue = {0};
    pk_error *error = pk_catalogue_add(&list->events, category, &catalogue);
    PK_EACH (entry, &catalogue)
        if (!error &&
            (names_category(list->pattern, category) || matches(list->pattern, entry->name)))
            error = entry->metric ? emit_metric(list, entry->metric)
                                  : emit_event(list, category, entry);
    if (error)
        return error;

    const char *missing = category == PK_CATEGORY_TRACEPOINT ? pk_tracepoints_missing() : NULL;
    if (category == PK_CATEGORY_HARDWARE && !pk_events_have_core_pmu(&list->events))
        missing = "this machine has no hardware counters, as is usual for a virtual one";
    if (missing)
        pk_log(list->events.host, PK_LOG_NOTICE, "%s", missing);
    return NULL;
}

static pk_error *read_all(void *self, uint32_t *finished)
{
    const pk_host *host = self;
    const char *chosen = pk_option_text(host, "category");
    listing list = {.events = {.host = host, .pmu = pk_option_text(host, "pmu")},
                    .pattern = pk_option_text(host, "pattern")};
    pk_error *error = NULL;
    for (pk_category category = 0; !error && category < PK_CATEGORIES; category++)
        if (!chosen || strcmp(chosen, categories[category]) == 0)
            error = emit_category(&list, category);
    pk_tables_check(&list.events);
    if (!error)
        error = pk_events_emit_tables(&list.events);
    if (!error && list.pattern && !list.event_count && !list.metric_count)
        pk_log(host, PK_LOG_NOTICE, "no name matches '%s'", list.pattern);
    pk_events_clear(&list.events);
    *finished = 1;
    return error;
}

static const pk_collector collector = {.size = sizeof collector, .read = read_all};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "list",
    .summary = "The events and metrics that can be named here, and which of them open",
    .options = PK_ARRAY(options),
    .collector = &collector,
};
