#include "model/profile.h"

#include "support/log.h"

/* A thousand merged files can each have something to say. The rest is still logged. */
enum {
    NOTE_LIMIT = 200
};

void profile_deinit(struct profile *profile)
{
    PK_EACH (source, &profile->sources) {
        pk_vector_clear(&source->command);
        pk_vector_clear(&source->properties);
    }
    pk_vector_clear(&profile->sources);
    pk_vector_clear(&profile->notes);
    pk_vector_clear(&profile->events);
    pk_vector_clear(&profile->metrics);
    pk_vector_clear(&profile->derived_events);
    pk_table_clear(&profile->logged);
    pk_array_pool_clear(&profile->chains);
    pk_labels_clear(&profile->labels);
    pk_table_clear(&profile->frames);
    tree_deinit(&profile->tree);
    pk_table_clear(&profile->threads);
    pk_table_clear(&profile->branches);
    pk_table_clear(&profile->ranges);
    pk_table_clear(&profile->readings);
    pk_pool_clear(&profile->texts);
    pk_arena_clear(&profile->arena);
}

void profile_begin_source(struct profile *profile, const pk_source_record *record, uint32_t side)
{
    pk_push(&profile->sources, (struct source){
                                   .name = profile_text(profile, record->name),
                                   .flags = record->header.flags,
                                   .side = side,
                                   .runs = 1,
                                   .arch = profile_text(profile, ""),
                               });
}

void profile_set_property(struct profile *profile, const pk_property_record *record)
{
    struct source *source = profile_source(profile);
    pk_property property = {
        .key = profile_text(profile, record->key),
        .value = profile_text(profile, record->value),
        .flags = record->header.flags,
    };
    if (!property.flags && strcmp(property.key, "arch") == 0)
        source->arch = property.value;
    if (!property.flags && strcmp(property.key, "recordings") == 0)
        source->runs = (uint32_t)strtoul(property.value, NULL, 10) ?: 1;
    PK_EACH (known, &source->properties) {
        if (known->key == property.key && known->flags == property.flags) {
            *known = property;
            return;
        }
    }
    pk_push(&source->properties, property);
}

void profile_set_command(struct profile *profile, const pk_command_record *record)
{
    struct source *source = profile_source(profile);
    source->command.count = 0;
    PK_EACH_ROW (const char *, argument, record->arguments)
        pk_push(&source->command, profile_text(profile, *argument ? *argument : ""));
}

const char *source_property(const struct source *source, const char *key)
{
    return pk_source_property(&(pk_source){.properties = PK_ARRAY_OF(&source->properties)}, key);
}

uint32_t event_list_add(event_list *events, const pk_event *event)
{
    /* What one source could measure is measured, and one that was sampled has noise. */
    const uint32_t if_both = PK_EVENT_UNSUPPORTED | PK_EVENT_EXACT;
    PK_EACH (known, events) {
        if (known->name != event->name || known->unit != event->unit ||
            known->scale != event->scale || known->side != event->side ||
            (known->flags ^ event->flags) & PK_EVENT_SIMULATED)
            continue;
        known->flags = ((known->flags | event->flags) & ~if_both) | (known->flags & event->flags);
        known->source = known->source ? known->source : event->source;
        known->samples += event->samples;
        known->total += event->total;
        return (uint32_t)(known - events->rows);
    }
    pk_push(events, *event);
    return events->count - 1;
}

uint32_t profile_define_event(struct profile *profile, event_list *events,
                              const pk_event_record *record)
{
    pk_event event = {
        .name = profile_text(profile, record->name),
        .unit = profile_text(profile, record->unit && *record->unit ? record->unit : "count"),
        .source = profile_text(profile, record->source),
        .category = profile_text(profile, record->category),
        .description = profile_text(profile, record->description),
        .scale = record->scale > 0 ? record->scale : 1,
        .flags = record->header.flags,
        .side = profile_source(profile)->side,
    };
    if (!(event.flags & (PK_EVENT_COUNTED | PK_EVENT_LISTED)))
        event.flags |= PK_EVENT_SAMPLED;
    return event_list_add(events, &event);
}

uint32_t profile_add_frame(struct profile *profile, struct frame_key key, uint64_t time)
{
    bool added;
    uint32_t frame = pk_table_intern(&profile->frames, &key, &added);
    if (added)
        profile->frames.rows[frame].first_seen = time;
    return frame;
}

void profile_define_metric(struct profile *profile, const pk_metric_record *record)
{
    struct metric metric = {
        .name = profile_text(profile, record->name),
        .unit = profile_text(profile, record->unit),
        .description = profile_text(profile, record->description),
        .numerator = profile_text(profile, record->numerator),
        .denominator = profile_text(profile, record->denominator),
        .scale = record->scale > 0 ? record->scale : 1,
        .flags = record->header.flags,
    };
    PK_EACH (known, &profile->metrics)
        if (known->name == metric.name)
            return;
    pk_push(&profile->metrics, metric);
}

void profile_add_reading(struct profile *profile, const pk_count_record *record)
{
    const pk_record *header = &record->header;
    struct reading_key key = {
        .scope = {.pid = header->pid, .tid = header->tid, .cpu = header->cpu},
        .event = record->event,
        .source = profile->sources.count - 1,
    };
    if (header->flags & PK_COUNT_INTERVAL) {
        key.scope.flags = PK_COUNT_INTERVAL;
        key.scope.begin = record->begin;
        key.scope.end = record->end;
    } else if (record->end > record->begin) {
        struct source *source = profile_source(profile);
        source->counted_for = PK_MAX(source->counted_for, record->end - record->begin);
    }
    const char *comm = profile_text(profile, record->comm);
    struct reading_row *row = pk_table_put(&profile->readings, &key, NULL);
    row->comm = comm ? comm : row->comm;
    row->count.value += record->value;
    row->count.raw += record->raw;
    row->count.enabled += record->enabled;
    row->count.running += record->running;
}

void profile_log(struct profile *profile, uint32_t level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pk_error *message = pk_error_create(PK_ERROR_FAILURE, NULL, NULL, format, arguments);
    va_end(arguments);

    bool is_new = true;
    if (level <= PK_LOG_NOTICE) {
        const char *text = profile_text(profile, message->message);
        pk_table_put(&profile->logged, &text, &is_new);
        bool is_kept = false;
        PK_EACH (note, &profile->notes)
            is_kept |= note->text == text;
        if (!is_kept && profile->notes.count < NOTE_LIMIT)
            pk_push(&profile->notes, (pk_note){text, level, profile->note_flags});
    }
    if (is_new)
        log_write(level, "%s", message->message);
    pk_error_destroy(message);
}
