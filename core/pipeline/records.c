#include "pipeline/records.h"

#include "base/sized.h"
#include "model/modules.h"

static size_t size_of_kind(uint32_t kind)
{
    static const uint16_t sizes[] = {
        [PK_RECORD_SOURCE] = sizeof(pk_source_record),
        [PK_RECORD_PROPERTY] = sizeof(pk_property_record),
        [PK_RECORD_COMMAND] = sizeof(pk_command_record),
        [PK_RECORD_EVENT] = sizeof(pk_event_record),
        [PK_RECORD_METRIC] = sizeof(pk_metric_record),
        [PK_RECORD_MODULE] = sizeof(pk_module_record),
        [PK_RECORD_NAMES] = sizeof(pk_names_record),
        [PK_RECORD_COUNT] = sizeof(pk_count_record),
        [PK_RECORD_FRAME] = sizeof(pk_frame_record),
        [PK_RECORD_SPAN] = sizeof(pk_span_record),
        [PK_RECORD_MAPPING] = sizeof(pk_mapping_record),
        [PK_RECORD_THREAD_NAME] = sizeof(pk_thread_name_record),
        [PK_RECORD_FORK] = sizeof(pk_fork_record),
        [PK_RECORD_EXIT] = sizeof(pk_record),
        [PK_RECORD_SWITCH] = sizeof(pk_record),
        [PK_RECORD_LOSS] = sizeof(pk_loss_record),
        [PK_RECORD_THROTTLE] = sizeof(pk_throttle_record),
        [PK_RECORD_RAW_SAMPLE] = sizeof(pk_raw_sample_record),
        [PK_RECORD_EDGE] = sizeof(pk_edge_record),
        [PK_RECORD_CUSTOM] = sizeof(pk_custom_record),
    };
    return kind < PK_COUNT_OF(sizes) ? sizes[kind] : 0;
}

static bool is_packed(pk_array numbers)
{
    return !numbers.count || (numbers.rows && numbers.stride == sizeof(uint64_t));
}

const char *record_check_labels(pk_array labels)
{
    if (labels.count > PK_LABEL_LIMIT)
        return "a sample has more labels than PK_LABEL_LIMIT";
    PK_EACH_ROW (pk_label, label, labels)
        if (!label->key || !label->value)
            return "a label needs a key and a value";
    return NULL;
}

static bool has_sound_memory(const pk_raw_sample_record *sample)
{
    PK_EACH_ROW (pk_memory_range, range, sample->memory_ranges)
        if (sample->memory_ranges.stride != sizeof *range || sample->memory.stride != 1 ||
            (uint64_t)range->offset + range->size > sample->memory.count)
            return false;
    return true;
}

/* NULL, or what a record lacks. */
static const char *defect_of(const union any_record *record)
{
    const pk_raw_sample_record *sample = &record->raw_sample;
    switch (record->header.kind) {
    case PK_RECORD_RAW_SAMPLE:
        if (!has_sound_memory(sample))
            return "a sample's memory ranges must be packed, and lie within its memory";
        return is_packed(sample->kernel_stack) && is_packed(sample->user_stack) &&
                       is_packed(sample->registers) && is_packed(sample->symbolic_stack)
                   ? record_check_labels(sample->labels)
                   : "a sample's stacks and registers must be rows of 8 bytes";
    case PK_RECORD_FRAME:
        return record->frame.identity.kind == PK_MODULE_MARKER ? "a frame cannot be a marker"
                                                               : NULL;
    case PK_RECORD_CUSTOM:
        return record->custom.type ? NULL : "a custom record needs a type";
    case PK_RECORD_PROPERTY:
        return record->property.key && record->property.value
                   ? NULL
                   : "a property needs a key and a value";
    case PK_RECORD_EVENT:
        return record->event.name && record->event.event < PK_EVENT_LIMIT
                   ? NULL
                   : "an event needs a name, and a number below PK_EVENT_LIMIT";
    case PK_RECORD_METRIC:
        return record->metric.name ? NULL : "a metric needs a name";
    case PK_RECORD_THREAD_NAME:
        return record->thread_name.name ? NULL : "a thread's name is missing";
    default:
        return NULL;
    }
}

pk_error *record_adopt(union any_record *ours, const pk_record *theirs)
{
    if (theirs->size < sizeof(pk_record))
        return pk_fail("a record's size is not set; begin it with PK_RECORD_HEADER()");
    size_t size = size_of_kind(theirs->kind);
    pk_copy_sized(ours, size ? size : sizeof(pk_record), theirs, theirs->size);
    ours->header.size = size ? (uint32_t)size : sizeof(pk_record);
    ours->header.kind = size ? theirs->kind : PK_RECORD_OPAQUE;
    const char *defect = defect_of(ours);
    return defect ? pk_fail("%s", defect) : NULL;
}

uint32_t *record_event_field(union any_record *record)
{
    switch (record->header.kind) {
    case PK_RECORD_RAW_SAMPLE:
        return &record->raw_sample.event;
    case PK_RECORD_COUNT:
        return &record->count.event;
    case PK_RECORD_LOSS:
        return record->loss.event == PK_NONE ? NULL : &record->loss.event;
    case PK_RECORD_THROTTLE:
        return &record->throttle.event;
    case PK_RECORD_EDGE:
        return &record->edge.event;
    default:
        return NULL;
    }
}

void record_intern_texts(union any_record *record, struct profile *profile)
{
    const char **const texts[PK_RECORD_SPAN][5] = {
        [PK_RECORD_SOURCE] = {&record->source.name},
        [PK_RECORD_PROPERTY] = {&record->property.key, &record->property.value},
        [PK_RECORD_EVENT] = {&record->event.name, &record->event.unit, &record->event.source,
                             &record->event.category, &record->event.description},
        [PK_RECORD_METRIC] = {&record->metric.name, &record->metric.unit, &record->metric.numerator,
                              &record->metric.denominator, &record->metric.description},
        [PK_RECORD_MODULE] = {&record->module.identity.path},
        [PK_RECORD_COUNT] = {&record->count.comm},
    };
    uint32_t kind = record->header.kind;
    for (size_t i = 0; i < PK_COUNT_OF(*texts) && texts[kind][i]; i++)
        *texts[kind][i] = profile_text(profile, *texts[kind][i]);
    if (kind == PK_RECORD_COMMAND)
        record->command.arguments = PK_ARRAY_OF(&profile_source(profile)->command);
    if (kind == PK_RECORD_MODULE)
        record->module.fd = modules_get(profile, record->module.module)->fd;
}

/* The fields of a record that point to what is packed with it. */
struct pointers {
    pk_array *arrays[10];
    size_t count;
    const char **text;
};

static inline struct pointers pointers_of(union any_record *record)
{
    pk_array *origin = &record->header.origin;
    pk_raw_sample_record *sample = &record->raw_sample;
    switch (record->header.kind) {
    case PK_RECORD_RAW_SAMPLE:
        return (struct pointers){{origin, &sample->kernel_stack, &sample->user_stack,
                                  &sample->symbolic_stack, &sample->registers, &sample->branches,
                                  &sample->payload, &sample->stack_copy, &sample->memory_ranges,
                                  &sample->memory},
                                 sample->memory_ranges.count ? 10 : 8,
                                 NULL};
    case PK_RECORD_MAPPING:
        return (struct pointers){{origin}, 1, &record->mapping.identity.path};
    case PK_RECORD_THREAD_NAME:
        return (struct pointers){{origin}, 1, &record->thread_name.name};
    case PK_RECORD_CUSTOM:
        return (struct pointers){{origin, &record->custom.data}, 2, &record->custom.type};
    case PK_RECORD_COMMAND:
        return (struct pointers){{origin, &record->command.arguments}, 2, NULL};
    case PK_RECORD_MODULE:
        return (struct pointers){{origin, &record->module.image}, 2, NULL};
    default:
        return (struct pointers){{origin}, 1, NULL};
    }
}

static size_t padded_size(const pk_array *array)
{
    return ((size_t)array->count * array->stride + 7) & ~(size_t)7;
}

size_t record_packed_size(union any_record *record)
{
    struct pointers pointers = pointers_of(record);
    size_t size = record->header.size;
    for (size_t i = 0; i < pointers.count; i++)
        size += padded_size(pointers.arrays[i]);
    return size + (pointers.text && *pointers.text ? strlen(*pointers.text) + 1 : 0);
}

/* Points a record's fields to the bytes from `next` on, and with `copy` puts their content there.
 */
static inline void lay_out(union any_record *record, char *next, bool copy)
{
    struct pointers pointers = pointers_of(record);
    for (size_t i = 0; i < pointers.count; i++) {
        pk_array *array = pointers.arrays[i];
        if (!array->count)
            continue;
        array->rows = copy ? memcpy(next, array->rows, (size_t)array->count * array->stride) : next;
        next += padded_size(array);
    }
    if (pointers.text && *pointers.text)
        *pointers.text = copy ? memcpy(next, *pointers.text, strlen(*pointers.text) + 1) : next;
}

void record_pack(union any_record *record, pk_record *room)
{
    lay_out(record, (char *)room + record->header.size, true);
    memcpy(room, record, record->header.size);
}

void record_link(pk_record *packed)
{
    lay_out((union any_record *)packed, (char *)packed + packed->size, false);
}
