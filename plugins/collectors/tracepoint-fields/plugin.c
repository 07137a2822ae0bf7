/* Decodes the fields of tracepoints. libtraceevent reads their formats; the data is foreign bytes.
 */
#include "base/cursor.h"
#include "base/table.h"
#include "base/text.h"
#include "fields/fields.h"

#include <event-parse.h>
#include <inttypes.h>
#include <profkit/plugin.h>

#define PRINT_FORMAT "\nprint fmt:"

enum {
    LONGEST_FORMAT = 64 << 10
};

struct decoder {
    const pk_host *host;
    pk_array names; /* of the fields that are wanted; empty for all */
    struct tep_handle *formats;
    PK_TABLE(struct { const char *key; }) found; /* of `names` */
    pk_scratch text;
};

static void *create(const pk_host *host)
{
    struct decoder *self = PK_NEW(struct decoder);
    *self = (struct decoder){host, pk_option_list(host, "trace-fields"), .formats = tep_alloc()};
    if (!self->formats)
        pk_out_of_memory();
    tep_set_loglevel(TEP_LOG_NONE);
    tep_set_long_size(self->formats, sizeof(long));
    return self;
}

/* How the kernel would print it is a small program, which is not needed and so not parsed. */
static void add_format(void *instance, const char *system, const char *format)
{
    struct decoder *self = instance;
    const char *end = strstr(format, PRINT_FORMAT);
    PK_AUTO_FREE char *fields = pk_format(
        "%.*s" PRINT_FORMAT " \"\"\n", end ? (int)PK_MIN(end - format, LONGEST_FORMAT) : 0, format);
    if (tep_parse_event(self->formats, fields, strlen(fields), system) != 0)
        pk_log(self->host, PK_LOG_WARNING,
               "the format of a tracepoint of %s is damaged, so it has no fields", system);
}

/* A field of varying size holds where its bytes are, and how many. */
static pk_cursor bytes_of(const struct tep_format_field *field, pk_array payload)
{
    pk_cursor all = pk_cursor_over(payload.rows, payload.count, 0), rest = all;
    pk_cursor_bytes(&rest, (uint32_t)field->offset);
    if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
        return pk_cursor_part(&rest, field->size ? (uint32_t)field->size : pk_cursor_left(&rest));
    uint32_t place = pk_cursor_u32(&rest);
    pk_cursor_bytes(&all, (place & 0xffff) +
                              (field->flags & TEP_FIELD_IS_RELATIVE ? pk_cursor_offset(&rest) : 0));
    return pk_cursor_part(rest.failed ? &rest : &all, place >> 16);
}

static void append_number(pk_scratch *text, const struct tep_format_field *field, pk_cursor *bytes,
                          uint32_t size)
{
    uint64_t number = 0;
    pk_cursor_copy(bytes, &number, size);
    uint32_t unused_bits = (64 - 8 * size) % 64;
    /* What is this large is an address or a set of bits, whatever its type. */
    if (field->flags & TEP_FIELD_IS_POINTER ||
        (!(field->flags & TEP_FIELD_IS_SIGNED) && number >> 46))
        pk_text_append(text, "0x%" PRIx64, number);
    else if (field->flags & TEP_FIELD_IS_SIGNED)
        pk_text_append(text, "%" PRId64, (int64_t)(number << unused_bits) >> unused_bits);
    else
        pk_text_append(text, "%" PRIu64, number);
}

/* NULL if the data is too short for it. */
static const char *value_of(struct decoder *self, const struct tep_format_field *field,
                            pk_array payload)
{
    pk_cursor bytes = bytes_of(field, payload);
    pk_scratch *text = &self->text;
    text->count = 0;
    if (bytes.failed)
        return NULL;
    if (field->flags & TEP_FIELD_IS_STRING && !strstr(field->type, "u8") &&
        !strstr(field->type, "unsigned"))
        return pk_text_append(text, "%.*s", (int)pk_cursor_left(&bytes), (const char *)bytes.next);
    uint32_t size = field->flags & TEP_FIELD_IS_ARRAY ? field->elementsize : (uint32_t)field->size;
    size = size && size <= sizeof(uint64_t) ? size : 1;
    bool is_list = pk_cursor_left(&bytes) != size;
    pk_text_append(text, "%s", is_list ? "[" : "");
    for (const char *comma = ""; pk_cursor_left(&bytes) >= size; comma = ",") {
        pk_text_append(text, "%s", comma);
        append_number(text, field, &bytes, size);
    }
    return pk_text_append(text, "%s", is_list ? "]" : "");
}

static bool is_wanted(struct decoder *self, const char *field)
{
    PK_EACH_ROW (const char *, name, self->names)
        if (strcmp(*name, field) == 0)
            return pk_table_put(&self->found, name, NULL);
    return !self->names.count;
}

/* Its data begins with the number of its format. */
static void label(void *instance, pk_batch *room, pk_raw_sample_record *sample)
{
    struct decoder *self = instance;
    pk_cursor payload = pk_cursor_over(sample->payload.rows, sample->payload.count, 0);
    const struct tep_event *event = tep_find_event(self->formats, pk_cursor_u16(&payload));
    if (!event || payload.failed)
        return;
    pk_label *labels = pk_batch_allocate(room, PK_LABEL_LIMIT * sizeof *labels);
    uint32_t count = 0;
    for (; count < PK_MIN(sample->labels.count, PK_LABEL_LIMIT); count++)
        labels[count] = *PK_ROW(pk_label, sample->labels, count);
    for (const struct tep_format_field *field = event->format.fields;
         field && count < PK_LABEL_LIMIT; field = field->next) {
        const char *value = field->name && is_wanted(self, field->name)
                                ? value_of(self, field, sample->payload)
                                : NULL;
        if (value)
            labels[count++] =
                (pk_label){field->name, memcpy(pk_batch_allocate(room, strlen(value) + 1), value,
                                               strlen(value) + 1)};
    }
    sample->labels = (pk_array){labels, count, sizeof *labels};
}

static void destroy(void *instance)
{
    struct decoder *self = instance;
    PK_EACH_ROW (const char *, name, self->names)
        if (!pk_table_find(&self->found, name))
            pk_log(self->host, PK_LOG_WARNING,
                   "trace-fields: no sample has the field '%s'; `profkit script` shows those that "
                   "there are",
                   *name);
    tep_free(self->formats);
    pk_table_clear(&self->found);
    pk_vector_clear(&self->text);
    free(self);
}

static const pk_field_decoder DECODER = {.size = sizeof DECODER,
                                         .create = create,
                                         .add_format = add_format,
                                         .label = label,
                                         .destroy = destroy};
static const pk_extension EXTENSIONS[] = {{PK_FIELD_DECODER, &DECODER}};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "tracepoint-fields",
    .summary = "For the collectors sample and perfdata: makes labels of the fields of tracepoints",
    .extensions = PK_ARRAY(EXTENSIONS),
};
