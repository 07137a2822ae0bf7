/*
 * What the page is told, as one zlib stream: a JSON document, a NUL, and then columns of numbers
 * in unsigned LEB128, which the document lists under "columns". page/data/payload.js reads it.
 * The two always travel in one file, so the format is free to change.
 */
#ifndef HTML_PAYLOAD_H
#define HTML_PAYLOAD_H

#include "base/text.h"

#include <cJSON.h>

typedef struct payload {
    cJSON *document;
    cJSON *column_list;
    pk_bytes columns;
} payload;

void payload_init(payload *out);
void payload_deinit(payload *out);

/* Where a uint32_t or a uint64_t lies in a row. */
typedef struct payload_field {
    size_t offset;
    size_t width;
} payload_field;

#define PAYLOAD_FIELD(type, member) \
    ((payload_field){offsetof(type, member), sizeof(((type *)NULL)->member)})

void payload_add_column(payload *out, const char *table, const char *name, pk_array rows,
                        payload_field field);

/* The caller clears the result. */
pk_bytes payload_pack(const payload *out);

/* A text that may be foreign, made printable; null for NULL. */
cJSON *json_text(const char *text);
void json_add_text(cJSON *object, const char *key, const char *text);

/* Adds an object to an array, and yields it. */
cJSON *json_add_row(cJSON *array);

#endif
