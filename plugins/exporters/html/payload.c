#include "payload.h"

#include <zlib.h>

#define LEB128_BITS 7
#define LEB128_MORE 0x80

void payload_init(payload *out)
{
    *out = (payload){.document = cJSON_CreateObject()};
    out->column_list = cJSON_AddArrayToObject(out->document, "columns");
}

void payload_deinit(payload *out)
{
    cJSON_Delete(out->document);
    pk_vector_clear(&out->columns);
}

void payload_add_column(payload *out, const char *table, const char *name, pk_array rows,
                        payload_field field)
{
    bool wide = field.width == sizeof(uint64_t);
    cJSON *column = json_add_row(out->column_list);
    cJSON_AddStringToObject(column, "table", table);
    cJSON_AddStringToObject(column, "name", name);
    cJSON_AddNumberToObject(column, "count", rows.count);
    cJSON_AddBoolToObject(column, "wide", wide);

    PK_EACH_ROW (char, row, rows) {
        const void *value = row + field.offset;
        uint64_t number = wide ? *(const uint64_t *)value : *(const uint32_t *)value;
        for (; number >= LEB128_MORE; number >>= LEB128_BITS)
            pk_push(&out->columns, (uint8_t)(number | LEB128_MORE));
        pk_push(&out->columns, (uint8_t)number);
    }
}

pk_bytes payload_pack(const payload *out)
{
    PK_AUTO_FREE char *document = cJSON_PrintUnformatted(out->document);
    if (!document)
        pk_out_of_memory();
    PK_AUTO_VECTOR pk_bytes plain = {0};
    pk_append(&plain, document, strlen(document) + 1);
    pk_append(&plain, out->columns.rows, out->columns.count);

    pk_bytes packed = {0};
    uLongf size = compressBound(plain.count);
    if (compress(pk_extend(&packed, size), &size, plain.rows, plain.count) != Z_OK)
        pk_out_of_memory();
    packed.count = (uint32_t)size;
    return packed;
}

cJSON *json_text(const char *text)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    return text ? cJSON_CreateString(pk_text_printable(text, &scratch)) : cJSON_CreateNull();
}

void json_add_text(cJSON *object, const char *key, const char *text)
{
    cJSON_AddItemToObject(object, key, json_text(text));
}

cJSON *json_add_row(cJSON *array)
{
    cJSON *row = cJSON_CreateObject();
    cJSON_AddItemToArray(array, row);
    return row;
}
