#include "writer.h"

#include "export/json.h"

#include <inttypes.h>
#include <profkit/exporter.h>

static cJSON *checked(cJSON *value)
{
    if (!value)
        pk_out_of_memory();
    return value;
}

static void write_key(struct writer *writer, const char *key)
{
    fprintf(writer->stream, "%s\"%s\": ", writer->has_members ? ",\n " : "{", key);
    writer->has_members = true;
}

void write_member(struct writer *writer, const char *key, cJSON *value)
{
    write_key(writer, key);
    export_json(writer->stream, value);
}

void begin_rows(struct writer *writer, const char *key)
{
    write_key(writer, key);
    putc('[', writer->stream);
    writer->has_rows = false;
}

void write_row(struct writer *writer, cJSON *value)
{
    fputs(writer->has_rows ? ",\n  " : "\n  ", writer->stream);
    writer->has_rows = true;
    export_json(writer->stream, value);
}

void end_rows(struct writer *writer)
{
    putc(']', writer->stream);
}

void end_object(struct writer *writer)
{
    fputs("}\n", writer->stream);
}

cJSON *json_text(struct writer *writer, const char *text)
{
    return checked(text ? cJSON_CreateString(pk_text_utf8(text, &writer->scratch))
                        : cJSON_CreateNull());
}

cJSON *json_integer(uint64_t number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    return checked(cJSON_CreateRaw(digits));
}

cJSON *json_number(double number)
{
    char digits[24];
    if (!(number > -0x1p63 && number < 0x1p63) || number != (double)(int64_t)number)
        return checked(cJSON_CreateNumber(number));
    snprintf(digits, sizeof digits, "%" PRId64, (int64_t)number);
    return checked(cJSON_CreateRaw(digits));
}

cJSON *json_address(uint64_t address)
{
    char digits[24];
    snprintf(digits, sizeof digits, "0x%" PRIx64, address);
    return checked(cJSON_CreateString(digits));
}

cJSON *json_id(int32_t id)
{
    return id < 0 ? checked(cJSON_CreateNull()) : json_integer((uint64_t)id);
}

cJSON *json_labels(struct writer *writer, pk_array labels)
{
    cJSON *object = cJSON_CreateObject();
    PK_EACH_ROW (pk_label, label, labels) {
        cJSON *value = json_text(writer, label->value);
        cJSON_AddItemToObject(object, pk_text_utf8(label->key, &writer->scratch), value);
    }
    return object;
}

cJSON *json_ratio(const pk_ratio *ratio)
{
    bool has_value = ratio->status == PK_MEASURED || ratio->status == PK_FEW_SAMPLES;
    return checked(has_value ? cJSON_CreateNumber(ratio->value) : cJSON_CreateNull());
}

void put(cJSON *object, const char *key, cJSON *value)
{
    cJSON_AddItemToObjectCS(checked(object), key, checked(value));
}

void put_text(struct writer *writer, cJSON *object, const char *key, const char *text)
{
    if (text)
        put(object, key, json_text(writer, text));
}

int32_t shown_position(const pk_report *report, uint32_t event)
{
    for (uint32_t i = 0; i < report->shown_events.count; i++)
        if (*PK_ROW(uint32_t, report->shown_events, i) == event)
            return (int32_t)i;
    return -1;
}

const char *status_name(uint32_t status)
{
    static const char *const names[] = {"measured", "not supported", "not counted", "few samples"};
    return status < PK_COUNT_OF(names) ? names[status] : "unknown";
}

const char *truncation_name(uint64_t truncation)
{
    static const char *const names[] = {
        [PK_TRUNCATED_COPY] = "copy",
        [PK_TRUNCATED_NO_RULE] = "no_rule",
        [PK_TRUNCATED_NO_FILE] = "no_file",
        [PK_TRUNCATED_BAD_FRAME] = "bad_frame",
        [PK_TRUNCATED_DEPTH] = "depth",
        [PK_TRUNCATED_NO_UNWINDER] = "no_unwinder",
        [PK_TRUNCATED_OTHER_STACK] = "other_stack",
        [PK_TRUNCATED_TOO_FREQUENT] = "too_frequent",
    };
    return truncation && truncation < PK_COUNT_OF(names) ? names[truncation] : "other";
}
