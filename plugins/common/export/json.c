#include "export/json.h"

#include "base/text.h"

#include <profkit/name.h>

/*
 * cJSON escapes only the controls below a space, but the others steer a terminal too. The text is
 * valid UTF-8, and they all take three bytes or fewer.
 */
static void write_plain(FILE *stream, const char *text)
{
    for (;;) {
        const char *plain = text;
        for (size_t size; (size = pk_plain_character(text));)
            text += size;
        fwrite(plain, 1, (size_t)(text - plain), stream);
        if (!*text)
            return;
        unsigned code = (unsigned char)*text++;
        code &= code < 0x80 ? 0x7f : 0x1f;
        for (; (*text & 0xc0) == 0x80; text++)
            code = code << 6 | (*text & 0x3f);
        fprintf(stream, "\\u%04x", code);
    }
}

void export_json(FILE *stream, cJSON *value)
{
    char *text = cJSON_PrintUnformatted(value);
    if (!text)
        pk_out_of_memory();
    write_plain(stream, text);
    cJSON_free(text);
    cJSON_Delete(value);
}

cJSON *export_json_string(const char *text)
{
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    cJSON *value = text ? cJSON_CreateString(pk_text_utf8(text, &scratch)) : cJSON_CreateNull();
    if (!value)
        pk_out_of_memory();
    return value;
}
