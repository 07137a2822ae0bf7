/*
 * Gives the samples of tracepoints their fields as labels. The plugin tracepoint-fields decodes
 * them, and is loaded only for a run that has such samples and a use for their labels.
 */
#ifndef PLUGINS_COMMON_FIELDS_FIELDS_H
#define PLUGINS_COMMON_FIELDS_FIELDS_H

#include "base/batch.h"

/* An option that the collector must have. */
#define PK_FIELDS_OPTION                                                                           \
    {                                                                                              \
        .name = "trace-fields", .type = PK_OPTION_LIST,                                            \
        .help = "Make only these fields of tracepoints into labels; by default all, where labels " \
                "are used"                                                                         \
    }

#define PK_FIELD_DECODER "profkit.field-decoder/1"

typedef struct pk_field_decoder {
    uint32_t size;
    uint32_t reserved;
    void *(*create)(const pk_host *host);
    void (*add_format)(void *self, const char *system, const char *format);
    void (*label)(void *self, pk_batch *room, pk_raw_sample_record *sample);
    void (*destroy)(void *self);
} pk_field_decoder;

/* A zeroed one knows no tracepoint. */
typedef struct pk_fields {
    const pk_field_decoder *decoder;
    void *self;
} pk_fields;

bool pk_fields_are_wanted(const pk_host *host);

/* `format` is the text of a tracepoint's file in tracefs. */
void pk_fields_add_format(pk_fields *fields, const pk_host *host, const char *system,
                          const char *format);

/* Any other record stays as it is. The labels live in `room`. */
static inline void pk_fields_label(const pk_fields *fields, pk_batch *room, pk_record *record)
{
    if (fields->self && record->kind == PK_RECORD_RAW_SAMPLE)
        fields->decoder->label(fields->self, room, (pk_raw_sample_record *)record);
}

void pk_fields_clear(pk_fields *fields);

#endif
