#include "sections.h"

#include <profkit/host.h>

static const char *side_name(uint32_t side)
{
    return side == PK_SIDE_BEFORE ? "before" : side == PK_SIDE_AFTER ? "after" : NULL;
}

static cJSON *json_properties(struct writer *writer, const pk_source *source, uint32_t flags)
{
    cJSON *object = cJSON_CreateObject();
    PK_EACH_ROW (pk_property, property, source->properties) {
        if ((property->flags & PK_PROPERTY_LABEL) != flags)
            continue;
        cJSON *value = json_text(writer, property->value);
        cJSON_AddItemToObject(object, pk_text_utf8(property->key, &writer->scratch), value);
    }
    return object;
}

static cJSON *json_source(struct writer *writer, const pk_source *source)
{
    cJSON *object = cJSON_CreateObject();
    cJSON *command = cJSON_CreateArray();
    PK_EACH_ROW (const char *, argument, source->command)
        cJSON_AddItemToArray(command, json_text(writer, *argument));
    put(object, "command", command);
    put(object, "duration_ns",
        source->duration ? json_integer(source->duration) : cJSON_CreateNull());
    put(object, "labels", json_properties(writer, source, PK_PROPERTY_LABEL));
    put(object, "properties", json_properties(writer, source, 0));
    return object;
}

/* The first source, but with the duration of all. */
static cJSON *json_meta(struct writer *writer)
{
    const pk_report *report = writer->report;
    pk_source all = report->sources.count ? *PK_ROW(pk_source, report->sources, 0) : (pk_source){0};
    all.duration = 0;
    PK_EACH_ROW (pk_source, source, report->sources)
        all.duration += source->duration;
    cJSON *meta = json_source(writer, &all);
    put(meta, "runs", json_integer(report->runs));
    cJSON *keys = cJSON_CreateArray();
    PK_EACH_ROW (pk_sort_key, key, report->view->keys)
        cJSON_AddItemToArray(keys, json_text(writer, key->name));
    put(meta, "sort", keys);
    return meta;
}

static void put_sample_figures(cJSON *object, const pk_event *event)
{
    put(object, "lost", json_integer(event->lost));
    put(object, "truncated", json_integer(event->truncated));
    put(object, "unnamed", json_integer(event->unnamed));
    if (event->truncated) {
        cJSON *reasons = cJSON_CreateObject();
        for (uint32_t reason = 1; reason < PK_TRUNCATION_REASONS; reason++)
            if (event->truncated_by[reason])
                put(reasons, truncation_name(reason), json_integer(event->truncated_by[reason]));
        put(object, "truncated_by", reasons);
    }
    if (event->joined)
        put(object, "joined", json_integer(event->joined));
    if (event->throttled)
        put(object, "throttled", json_integer(event->throttled));
}

static cJSON *json_shown(const pk_shown *shown)
{
    cJSON *object = cJSON_CreateObject();
    put(object, "samples", json_integer(shown->samples));
    put(object, "total", json_integer(shown->total));
    put(object, "truncated", json_integer(shown->truncated));
    put(object, "unnamed", json_integer(shown->unnamed));
    return object;
}

static cJSON *json_event(struct writer *writer, const pk_event *event)
{
    cJSON *object = cJSON_CreateObject();
    put_text(writer, object, "name", event->name);
    put_text(writer, object, "unit", event->unit);
    put(object, "samples", json_integer(event->samples));
    put(object, "total", event->status ? cJSON_CreateNull() : json_integer(event->total));
    put_sample_figures(object, event);
    if (writer->report->view->flags & PK_VIEW_FILTERED && event->flags & PK_EVENT_SAMPLED)
        put(object, "shown", json_shown(&event->shown));
    put(object, "simulated", cJSON_CreateBool(event->flags & PK_EVENT_SIMULATED));
    put(object, "approximate", cJSON_CreateBool(event->flags & PK_EVENT_APPROXIMATE));
    put(object, "derived", cJSON_CreateBool(event->flags & PK_EVENT_DERIVED));
    put(object, "user_only", cJSON_CreateBool(event->flags & PK_EVENT_USER_ONLY));
    if (event->flags & PK_EVENT_LISTED)
        put(object, "available", cJSON_CreateBool(!(event->flags & PK_EVENT_UNSUPPORTED)));
    else
        put_text(writer, object, "status", status_name(event->status));
    if (!event->status && event->base != event->total)
        put(object, "base", json_integer(event->base));
    if (event->scale != 1)
        put(object, "scale", cJSON_CreateNumber(event->scale));
    put_text(writer, object, "source", event->source);
    put_text(writer, object, "category", event->category);
    put_text(writer, object, "description", event->description);
    put_text(writer, object, "side", side_name(event->side));
    PK_EACH_ROW (pk_event, part, writer->report->events)
        if (!strcmp(event->name, "off-cpu") && !strcmp(part->name, "runnable") &&
            part->side == event->side)
            put(object, "runnable", json_integer(part->total));
    return object;
}

void write_run(struct writer *writer)
{
    const pk_report *report = writer->report;
    write_member(writer, "meta", json_meta(writer));

    begin_rows(writer, "sources");
    PK_EACH_ROW (pk_source, source, report->sources) {
        cJSON *object = json_source(writer, source);
        put(object, "file", json_text(writer, source->name));
        put_text(writer, object, "side", side_name(source->side));
        write_row(writer, object);
    }
    end_rows(writer);

    begin_rows(writer, "notes");
    PK_EACH_ROW (pk_note, note, report->notes) {
        cJSON *object = cJSON_CreateObject();
        put_text(writer, object, "level", note->level <= PK_LOG_WARNING ? "warning" : "notice");
        put_text(writer, object, "text", note->text);
        write_row(writer, object);
    }
    end_rows(writer);

    begin_rows(writer, "events");
    PK_EACH_ROW (uint32_t, event, report->shown_events)
        write_row(writer, json_event(writer, pk_report_event(report, *event)));
    end_rows(writer);
}
