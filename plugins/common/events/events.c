#include "events/sources.h"

#include "events/kernel.h"

enum {
    EVENT_LIMIT = 4096
};

static pk_error *fail_unknown_pmu(pk_events *events, const char *name)
{
    PK_AUTO_VECTOR pk_scratch names = {0};
    pk_nearest nearest = {.wanted = name};
    PK_EACH (pmu, &pk_machine_of(events)->pmus) {
        pk_text_append(&names, "%s%s", names.count ? ", " : "", pmu->name);
        pk_nearest_offer(&nearest, pmu->name);
    }
    if (nearest.best)
        return pk_fail_usage(PK_EVENTS_OPTION, "no PMU is named %s; did you mean %s?", name,
                             nearest.best);
    return pk_fail_usage(PK_EVENTS_OPTION, "no PMU or event is named %s; this machine's PMUs: %s",
                         name, names.count ? names.rows : "none");
}

static pk_error *encode_with_terms(pk_events *events, const pk_written_event *written,
                                   pk_event_spec *spec)
{
    pk_error *error = pk_pmu_encode(events, written->name, written->terms, spec);
    if (error || pk_spec_is_known(spec))
        return error;
    error = pk_name_encode(events, written->name, spec);
    if (error)
        return error;
    return pk_spec_is_known(spec) ? pk_terms_apply(events, written->terms, spec)
                                  : fail_unknown_pmu(events, written->name);
}

static bool is_taken(const pk_events *events, const char *name)
{
    PK_EACH (earlier, &events->list)
        if (strcmp(earlier->name, name) == 0)
            return true;
    return false;
}

/* Events of one name are merged, so a repeated one would seem to count double. */
static void make_name_unique(pk_events *events, pk_event_spec *spec)
{
    const char *written = spec->name;
    const char *stem = pk_events_text(events, "%s#", written);
    uint32_t number = 1;
    PK_EACH (earlier, &events->list)
        number += pk_starts_with(earlier->name, stem);
    while (is_taken(events, spec->name))
        spec->name = pk_events_text(events, "%s%u", stem, ++number);
}

static void note_missing_cores(pk_events *events, pk_event_spec *spec)
{
    const pk_encoding *first = spec->encodings.rows;
    if (spec->caveat || !spec->encodings.count || !first->hybrid ||
        spec->encodings.count == events->machine->cores.count)
        return;
    spec->flags |= PK_EVENT_APPROXIMATE;
    spec->caveat = pk_events_text(events, "it counts only on the cores of %s", first->pmu);
}

const char *pk_events_encoding_text(pk_events *events, const pk_event_spec *spec)
{
    PK_AUTO_VECTOR pk_scratch text = {0};
    PK_EACH (encoding, &spec->encodings) {
        const struct perf_event_attr *attr = &encoding->attr;
        pk_short_text generic = pk_generic_event_name(attr->type, attr->config);
        pk_text_append(&text, "%s%s/", text.count ? " + " : "", encoding->pmu);
        if (*generic.text)
            pk_text_append(&text, "%s", generic.text);
        else
            pk_text_append(&text, "config=0x%llx", attr->config);
        if (attr->config1)
            pk_text_append(&text, ",config1=0x%llx", attr->config1);
        if (attr->config2)
            pk_text_append(&text, ",config2=0x%llx", attr->config2);
        pk_text_append(&text, "/");
    }
    return pk_intern(&events->texts, text.rows);
}

static pk_error *add_written(pk_events *events, const pk_written_event *written);

/* Adds the event `name` in place of one that stood for several. */
static pk_error *add_in_place_of(pk_events *events, const pk_written_event *written,
                                 const char *name)
{
    pk_written_event part = *written;
    part.name = name;
    part.text = pk_events_text(events, "%s%s", name, written->text + strlen(written->name));
    return add_written(events, &part);
}

static pk_error *add_tracepoints(pk_events *events, const pk_written_event *written)
{
    PK_AUTO_VECTOR pk_catalogue matches = {0};
    pk_tracepoints_list(events, written->name, &matches);
    const char *missing = pk_tracepoints_missing();
    if (!matches.count)
        return pk_fail_usage(PK_EVENTS_OPTION, "'%s': %s", written->text,
                             missing ? missing : "no tracepoint matches; see `profkit list tp`");
    pk_error *error = NULL;
    PK_EACH (match, &matches)
        if (!error)
            error = add_in_place_of(events, written, match->name);
    return error;
}

static void keep_common_cores(pk_events *events, pk_event_spec pair[2])
{
    uint64_t cores = pk_common_cores(events, &pair[0], &pair[1]);
    for (pk_event_spec *spec = pair; spec < pair + 2; spec++) {
        if (!pk_event_exceeds(events, spec, cores))
            continue;
        pk_event_spec part = pk_event_on_cores(events, spec, cores);
        pk_spec_clear(spec);
        *spec = part;
    }
}

static pk_error *add_metric(pk_events *events, const pk_written_event *written,
                            const pk_pmu_metric *metric)
{
    const char *parts[] = {metric->numerator, metric->denominator};
    uint32_t first = events->list.count;
    for (size_t i = 0; i < PK_COUNT_OF(parts) && parts[i]; i++) {
        if (pk_metric_find(events, parts[i]))
            return pk_fail("the metric %s is made from another metric, %s", metric->name, parts[i]);
        pk_error *error = add_in_place_of(events, written, parts[i]);
        if (error)
            return error;
    }
    if (events->list.count == first + 2)
        keep_common_cores(events, &events->list.rows[first]);
    return written->grouped ? NULL : pk_group_close(events, first);
}

static pk_error *add_written(pk_events *events, const pk_written_event *written)
{
    if (events->list.count == EVENT_LIMIT)
        return pk_fail_usage(PK_EVENTS_OPTION, "a run can have at most %d events", EVENT_LIMIT);
    if (strchr(written->name, ':') && strpbrk(written->name, "*?["))
        return add_tracepoints(events, written);
    const pk_pmu_metric *metric = written->terms ? NULL : pk_metric_find(events, written->name);
    if (metric)
        return add_metric(events, written, metric);

    PK_AUTO(pk_spec_clear) pk_event_spec spec = pk_spec_begin(written->text);
    pk_error *error = written->terms ? encode_with_terms(events, written, &spec)
                                     : pk_name_encode(events, written->name, &spec);
    if (!error && !pk_spec_is_known(&spec)) {
        /* The tables have been loaded by now, and may have such a metric. */
        metric = pk_metric_find(events, written->name);
        if (metric)
            return add_metric(events, written, metric);
        error = pk_fail_unknown_name(events, written->name);
    }
    if (!error)
        error = pk_apply_modifiers(written->modifiers, &spec);
    if (error)
        return pk_error_wrap(error, "'%s'", written->text);

    if (!written->terms)
        note_missing_cores(events, &spec);
    make_name_unique(events, &spec);
    if (spec.encodings.count)
        pk_log(events->host, PK_LOG_INFO, "%s is %s", spec.name,
               pk_events_encoding_text(events, &spec));
    spec.group = events->list.count;
    pk_push(&events->list, spec);
    spec = (pk_event_spec){0};
    return NULL;
}

pk_error *pk_events_add(pk_events *events, const char *text)
{
    PK_AUTO_VECTOR pk_written_events written = {0};
    pk_error *error = events->pmu ? pk_tables_load(events) : NULL;
    if (!error)
        error = pk_parse_events(&events->texts, text, &written);
    uint32_t first = 0;
    for (uint32_t i = 0; !error && i < written.count; i++) {
        const pk_written_event *event = &written.rows[i];
        if (!event->follows)
            first = events->list.count;
        error = add_written(events, event);
        bool last = i + 1 == written.count || !event[1].follows;
        if (!error && event->grouped && last)
            error = pk_group_close(events, first);
    }
    return error;
}

pk_error *pk_events_add_all(pk_events *events, pk_array texts)
{
    PK_AUTO_VECTOR pk_scratch joined = {0};
    for (uint32_t i = 0; i < texts.count; i++)
        pk_text_append(&joined, "%s%s", i ? "," : "", pk_array_text(texts, i));
    return texts.count ? pk_events_add(events, joined.rows) : NULL;
}

pk_error *pk_events_add_members(pk_events *events, pk_array texts)
{
    return pk_events_add_all(events, texts) ?: pk_group_close(events, 0);
}

pk_event_record pk_events_record(const pk_events *events, uint32_t index)
{
    const pk_event_spec *spec = &events->list.rows[index];
    pk_event_record record = {
        .header = PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT),
        .event = index,
        .name = spec->name,
        .unit = spec->unit,
        .source = spec->source,
        .description = spec->caveat,
        .scale = spec->scale,
    };
    record.header.flags = spec->flags;
    if (spec->encodings.count) {
        const struct perf_event_attr *attr = &spec->encodings.rows[0].attr;
        record.header.origin = (pk_array){attr, sizeof *attr, 1};
        record.header.origin_format = "perf.attr";
    }
    return record;
}

void pk_events_reset(pk_events *events)
{
    PK_EACH (spec, &events->list)
        pk_spec_clear(spec);
    pk_vector_clear(&events->list);
}

void pk_events_clear(pk_events *events)
{
    pk_events_reset(events);
    pk_machine_destroy(PK_TAKE(events->machine));
    pk_pool_clear(&events->texts);
}
