#include "queue.h"

#include "perf_data/chunk_layout.h"
#include "perf_writer/writer.h"

/* Without memory it only measures, so one walk serves both to size a copy and to make it. */
struct room {
    char *memory;
    size_t used;
};

/* Returns the copy, or the original while measuring. */
static void *keep(struct room *room, const void *bytes, size_t size)
{
    void *place =
        room->memory && size ? memcpy(room->memory + room->used, bytes, size) : (void *)bytes;
    room->used += size + -size % sizeof(uint64_t);
    return place;
}

static void keep_text(struct room *room, const char **text)
{
    const char *copy = keep(room, *text, *text ? strlen(*text) + 1 : 0);
    if (room->memory)
        *text = copy;
}

static void keep_rows(struct room *room, pk_array *array)
{
    const void *copy = keep(room, array->rows, (size_t)array->count * array->stride);
    if (room->memory)
        array->rows = copy;
}

static void keep_fields(struct room *room, const pk_layout *layout, void *structure)
{
    for (const pk_field *field = layout->fields; field->type != PK_FIELD_END; field++) {
        void *at = (char *)structure + field->offset;
        pk_array *array = at;
        if (field->type == PK_FIELD_TEXT || field->type == PK_FIELD_OPTIONAL_TEXT)
            keep_text(room, at);
        else if (field->type == PK_FIELD_IDENTITY)
            keep_text(room, &((pk_module_identity *)at)->path);
        else if (field->type == PK_FIELD_BYTES || field->type == PK_FIELD_LIST)
            keep_rows(room, array);
        for (uint32_t i = 0; field->type == PK_FIELD_LIST && i < array->count; i++)
            keep_fields(room, field->row, (void *)pk_array_row(*array, i));
    }
}

/* The labels of a sample live as long as the run. */
static pk_record *keep_record(struct room *room, const pk_record *original)
{
    pk_record *record = keep(room, original, original->size);
    const pk_layout *layout = pk_chunk_layout(record->kind);
    if (layout)
        keep_fields(room, layout, record);
    if (record->kind == PK_RECORD_RAW_SAMPLE)
        keep_rows(room, &((pk_raw_sample_record *)record)->symbolic_stack);
    if (record->kind == PK_RECORD_THREAD_NAME)
        keep_text(room, &((pk_thread_name_record *)record)->name);
    if (record->kind == PK_RECORD_EVENT) {
        keep_rows(room, &record->origin);
        keep_text(room, &record->origin_format);
    }
    return record;
}

static pk_raw_sample_record raw_form_of(const pk_sample *sample)
{
    pk_raw_sample_record raw = native_record_of(sample);
    raw.branches = sample->raw->branches;
    raw.payload = sample->raw->payload;
    raw.data_address = sample->raw->data_address;
    raw.code_epoch = sample->code_epoch;
    raw.symbolic_stack = sample->symbolic_stack;
    raw.labels = sample->labels;
    return raw;
}

void queue_add(struct queue *queue, const pk_record *record)
{
    pk_raw_sample_record raw;
    if (record->kind == PK_RECORD_SAMPLE) {
        raw = raw_form_of((const pk_sample *)record);
        record = &raw.header;
    }
    struct room room = {.used = sizeof(struct entry)};
    keep_record(&room, record);
    struct entry *entry = pk_reallocate(NULL, room.used, 1);
    *entry = (struct entry){NULL, room.used,
                            keep_record(&(struct room){(char *)entry, sizeof *entry}, record)};
    *(queue->first ? &queue->last->next : &queue->first) = entry;
    queue->last = entry;
    queue->size += entry->size;
}

struct entry *queue_take(struct queue *queue)
{
    struct entry *entry = queue->first;
    queue->first = entry->next;
    queue->size -= entry->size;
    return entry;
}

void queue_clear(struct queue *queue)
{
    while (queue->first)
        free(queue_take(queue));
}
