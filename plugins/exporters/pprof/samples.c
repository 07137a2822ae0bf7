#include "samples.h"

enum {
    MOST_LABELS = 5 + PK_LABEL_LIMIT
};

/* Where an event's figures go among a sample's values; PK_NONE for nowhere. */
typedef struct columns {
    uint32_t weight;
    uint32_t samples;
    uint32_t weight_alias;
    uint32_t samples_alias;
} columns;

#define NO_COLUMNS ((columns){PK_NONE, PK_NONE, PK_NONE, PK_NONE})

typedef struct sample_writer {
    pprof_writer *writer;
    const pk_report *report;
    location_table *used;
    columns *columns; /* by event */
    PK_VECTOR(int64_t) values;
    pk_numbers locations;
    pprof_label labels[MOST_LABELS];
    uint32_t label_count;
} sample_writer;

static bool is_only_counted(const pk_event *event)
{
    return (event->flags & PK_EVENT_COUNTED) && !(event->flags & PK_EVENT_SAMPLED);
}

/* Viewers know a heap profile by the names that Go gives its types. */
static const char *type_name(const pk_event *event)
{
    static const char *const names[][2] = {{"alloc-bytes", "alloc_space"},
                                           {"alloc-count", "alloc_objects"},
                                           {"live-bytes", "inuse_space"},
                                           {"peak-bytes", "peak_space"}};
    for (size_t i = 0; event->flags & PK_EVENT_TRACED && i < PK_COUNT_OF(names); i++)
        if (strcmp(event->name, names[i][0]) == 0)
            return names[i][1];
    return event->name;
}

static pprof_value_type weight_type(pprof_writer *writer, const pk_event *event)
{
    /* Values are integers, so those of a scaled event stay in the PMU's own steps. */
    bool scaled = event->scale != 0 && event->scale != 1;
    const char *unit = scaled                            ? "count"
                       : pk_same_text(event->unit, "ns") ? "nanoseconds"
                                                         : event->unit;
    /* Pyroscope joins a type to its unit with a colon, and splits them there again. */
    PK_AUTO_FREE char *name = pk_strdup(type_name(event));
    for (char *colon = name; (colon = strchr(colon, ':'));)
        *colon = '_';
    pprof_value_type type = PPROF_INIT(VALUE_TYPE);
    type.type = writer_text(writer, name);
    type.unit = writer_text(writer, unit);
    return type;
}

static uint32_t add_column(sample_writer *out, const char *name, const char *unit, double scale)
{
    pprof_value_type type =
        weight_type(out->writer, &(pk_event){.name = name, .unit = unit, .scale = scale});
    WRITER_ADD_ONE(out->writer, sample_type, &type);
    pk_push(&out->values, 0);
    return out->values.count - 1;
}

static columns add_columns(sample_writer *out, const pk_event *event)
{
    columns added = NO_COLUMNS;
    bool is_calls = event->flags & PK_EVENT_CALLS;
    if (is_calls || (event->flags & PK_EVENT_SAMPLED &&
                     !(event->flags & (PK_EVENT_DERIVED | PK_EVENT_EXACT | PK_EVENT_TRACED)))) {
        PK_AUTO_FREE char *name = pk_format("%s-%s", event->name, is_calls ? "calls" : "samples");
        added.samples = add_column(out, name, "count", 1);
    }
    added.weight = add_column(out, type_name(event), event->unit, event->scale);
    return added;
}

/* The event on the other side of a diff, or else the event itself. */
static uint32_t partner_of(const pk_report *report, uint32_t event)
{
    PK_EACH_ROW (pk_comparison, pair, report->comparisons) {
        uint32_t other = pair->before == event ? pair->after : pair->before;
        if ((pair->before == event || pair->after == event) && other != PK_NONE)
            return other;
    }
    return event;
}

static void write_sample_types(sample_writer *out)
{
    for (uint32_t i = 0; i < out->report->events.count; i++)
        out->columns[i] = NO_COLUMNS;
    PK_EACH_ROW (uint32_t, index, out->report->shown_events) {
        const pk_event *event = pk_report_event(out->report, *index);
        if (event->status != PK_MEASURED || (event->flags & PK_EVENT_LISTED))
            continue;
        columns shared = out->columns[partner_of(out->report, *index)];
        out->columns[*index] = shared.weight != PK_NONE ? shared : add_columns(out, event);
    }
}

static bool has_event(const pk_report *report, const char *name)
{
    PK_EACH_ROW (uint32_t, index, report->shown_events)
        if (strcmp(pk_report_event(report, *index)->name, name) == 0)
            return true;
    return false;
}

/* Go's compiler, and servers made for Go's profiles, know a CPU profile by these two types. */
static void add_aliases(sample_writer *out)
{
    const pk_report *report = out->report;
    uint32_t index = report->main_event;
    if (index >= report->events.count || out->columns[index].samples == PK_NONE ||
        pk_report_event(report, index)->flags & PK_EVENT_TRACED || has_event(report, "samples") ||
        has_event(report, "cpu"))
        return;
    const char *name = pk_report_event(report, index)->name;
    columns *place = &out->columns[index];
    place->samples_alias = add_column(out, "samples", "count", 1);
    if (pk_starts_with(name, "cpu-clock") || pk_starts_with(name, "task-clock"))
        place->weight_alias = add_column(out, "cpu", "ns", 1);
    out->columns[partner_of(report, index)] = *place;
    WRITER_ADD_ONE(out->writer, comment, writer_text(out->writer, "Alias: cpu"));
}

static void write_main_event(sample_writer *out)
{
    uint32_t index = out->report->main_event;
    if (index >= out->report->events.count || out->columns[index].weight == PK_NONE)
        return;
    const pk_event *event = pk_report_event(out->report, index);
    pprof_value_type type = weight_type(out->writer, event);
    pprof_profile part = PPROF_INIT(PROFILE);
    part.default_sample_type = type.type;
    part.period_type = &type;
    part.period = event->samples ? event->total / event->samples : 0;
    writer_add(out->writer, &part);
}

static void add_label(sample_writer *out, const char *key, const char *text, int64_t number)
{
    pprof_label *label = &out->labels[out->label_count++];
    *label = (pprof_label)PPROF_INIT(LABEL);
    label->key = writer_text(out->writer, key);
    label->str = writer_text(out->writer, text);
    label->num = number;
}

static void label_thread(sample_writer *out, const pk_thread *thread)
{
    PK_EACH_ROW (pk_label, label, thread->labels)
        add_label(out, label->key, label->value, 0);
    if (thread->flags & PK_THREAD_ABSENT)
        return;
    if (thread->process)
        add_label(out, "process", thread->process, 0);
    if (thread->comm)
        add_label(out, "thread", thread->comm, 0);
    if (thread->pid > 0)
        add_label(out, "pid", NULL, thread->pid);
    if (thread->tid > 0)
        add_label(out, "tid", NULL, thread->tid);
}

static void add_location(sample_writer *out, uint32_t frame)
{
    pk_push(&out->locations, location_id(out->used, frame));
}

/* Writes the locations and labels that were added as one sample, and forgets them. */
static void write_sample(sample_writer *out, uint32_t event, uint64_t samples, uint64_t weight)
{
    /* pprof's own form of a diff: the base is negative, and labelled. */
    bool is_base = pk_report_event(out->report, event)->side == PK_SIDE_BEFORE;
    if (is_base)
        add_label(out, "pprof::base", "true", 0);
    columns place = out->columns[event];
    for (uint32_t i = 0; i < out->values.count; i++) {
        uint64_t value = i == place.weight || i == place.weight_alias     ? weight
                         : i == place.samples || i == place.samples_alias ? samples
                                                                          : 0;
        out->values.rows[i] = (int64_t)(is_base ? -value : value);
    }

    pprof_label *labels[MOST_LABELS];
    for (uint32_t i = 0; i < out->label_count; i++)
        labels[i] = &out->labels[i];
    pprof_sample sample = PPROF_INIT(SAMPLE);
    sample.n_location_id = out->locations.count;
    sample.location_id = out->locations.rows;
    sample.n_value = out->values.count;
    sample.value = out->values.rows;
    sample.n_label = out->label_count;
    sample.label = labels;
    WRITER_ADD_ONE(out->writer, sample, &sample);
    out->locations.count = out->label_count = 0;
}

static void write_weight(sample_writer *out, const pk_weight *weight)
{
    for (uint32_t at = weight->stack; at != PK_NONE; at = pk_report_node(out->report, at)->parent)
        add_location(out, pk_report_node(out->report, at)->frame);
    label_thread(out, pk_report_thread(out->report, weight->thread));
    write_sample(out, weight->event, weight->samples, weight->weight);
}

void write_samples(pprof_writer *writer, const pk_report *report, location_table *locations)
{
    PK_AUTO_FREE columns *by_event = pk_allocate(report->events.count, sizeof *by_event);
    sample_writer out = {
        .writer = writer, .report = report, .used = locations, .columns = by_event};
    write_sample_types(&out);
    add_aliases(&out);
    write_main_event(&out);
    PK_EACH_ROW (pk_weight, weight, report->weights)
        if (by_event[weight->event].weight != PK_NONE)
            write_weight(&out, weight);
    for (uint32_t i = 0; i < report->events.count; i++) {
        const pk_event *event = pk_report_event(report, i);
        if (by_event[i].weight != PK_NONE && is_only_counted(event)) {
            add_location(&out, PK_NONE);
            write_sample(&out, i, 0, event->total);
        }
    }
    pk_vector_clear(&out.values);
    pk_vector_clear(&out.locations);
}
