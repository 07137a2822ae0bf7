#include "pipeline/records.h"

#include "support/sized.h"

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
    };
    return kind < PK_COUNT_OF(sizes) ? sizes[kind] : 0;
}

static bool is_packed(pk_array numbers)
{
    return !numbers.count || (numbers.rows && numbers.stride == sizeof(uint64_t));
}

/* NULL, or what a record lacks. */
static const char *defect_of(const union any_record *record)
{
    const pk_raw_sample_record *sample = &record->raw_sample;
    switch (record->header.kind) {
    case PK_RECORD_RAW_SAMPLE:
        return is_packed(sample->kernel_stack) && is_packed(sample->user_stack) &&
                       is_packed(sample->registers)
                   ? NULL
                   : "a sample's stacks and registers must be rows of uint64_t";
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
    copy_sized(ours, size ? size : sizeof(pk_record), theirs, theirs->size);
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

static size_t padded_size(const pk_array *array)
{
    return ((size_t)array->count * array->stride + 7) & ~(size_t)7;
}

void record_enqueue(struct order *order, union any_record *record, bool keep_origin)
{
    pk_record *header = &record->header;
    if (!keep_origin)
        header->origin = (pk_array){0};
    const char **text = header->kind == PK_RECORD_MAPPING       ? &record->mapping.identity.path
                        : header->kind == PK_RECORD_THREAD_NAME ? &record->thread_name.name
                                                                : NULL;
    size_t text_size = text && *text ? strlen(*text) + 1 : 0;

    pk_raw_sample_record *sample = &record->raw_sample;
    pk_array *arrays[] = {
        &header->origin,   &sample->kernel_stack, &sample->user_stack, &sample->registers,
        &sample->branches, &sample->payload,      &sample->stack_copy,
    };
    size_t array_count = header->kind == PK_RECORD_RAW_SAMPLE ? PK_COUNT_OF(arrays) : 1;
    size_t size = header->size + text_size;
    for (size_t i = 0; i < array_count; i++)
        size += padded_size(arrays[i]);

    pk_record *copy = order_add(order, header->time, size);
    char *next = (char *)copy + header->size;
    for (size_t i = 0; i < array_count; i++) {
        if (arrays[i]->count) {
            arrays[i]->rows =
                memcpy(next, arrays[i]->rows, (size_t)arrays[i]->count * arrays[i]->stride);
            next += padded_size(arrays[i]);
        }
    }
    if (text_size)
        *text = memcpy(next, *text, text_size);
    memcpy(copy, record, header->size);
}
