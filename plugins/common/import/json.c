#include "import/json.h"

#include "base/text.h"

#include <math.h>

#define SPACES " \t\r\n"
#define LARGEST_EXACT 0x1p53
#define LONGEST_TIME 0x1p62

bool pk_json_head_has(pk_cursor head, const char *name)
{
    const char *text = (const char *)head.next;
    if (text[strspn(text, SPACES)] != '{')
        return false;
    PK_AUTO_FREE char *quoted = pk_format("\"%s\"", name);
    while ((text = strstr(text, quoted))) {
        text += strlen(quoted);
        if (text[strspn(text, SPACES)] == ':')
            return true;
    }
    return false;
}

cJSON *pk_json_parse(pk_import *import, pk_cursor content)
{
    uint64_t values = 0;
    for (const uint8_t *next = content.next; next < content.end; next++)
        values += *next == ',' || *next == '[' || *next == '{';
    if (!pk_import_allows(import, values, PK_JSON_VALUE_LIMIT, "JSON values"))
        return NULL;
    const char *text = (const char *)content.next;
    const char *end = text;
    cJSON *root = cJSON_ParseWithLengthOpts(text, pk_cursor_left(&content) + 1, &end, true);
    if (root)
        return root;
    pk_import_set_place(import, "offset");
    import->position = pk_cursor_offset(&content) + (uint64_t)(end - text);
    pk_import_fail(import,
                   "the JSON is invalid, cut short, or nested over %d deep; copy or write it again",
                   CJSON_NESTING_LIMIT);
    return NULL;
}

const cJSON *pk_json_member(const cJSON *object, const char *name)
{
    const cJSON *member =
        cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
    return cJSON_IsNull(member) ? NULL : member;
}

const cJSON *pk_json_rows(pk_import *import, const cJSON *object, const char *name)
{
    const cJSON *list = pk_json_member(object, name);
    if (!cJSON_IsArray(list))
        pk_import_fail(import, "\"%s\" must be a list", name);
    return import->error ? NULL : list->child;
}

double pk_json_number(pk_import *import, const cJSON *value, const char *what)
{
    if (cJSON_IsNumber(value) && isfinite(value->valuedouble))
        return value->valuedouble;
    pk_import_fail(import, "%s must be a number", what);
    return 0;
}

double pk_json_number_or_0(pk_import *import, const cJSON *object, const char *name)
{
    const cJSON *member = pk_json_member(object, name);
    return member ? pk_json_number(import, member, name) : 0;
}

int64_t pk_json_integer(pk_import *import, const cJSON *value, const char *what)
{
    double number = pk_json_number(import, value, what);
    if (number >= -LARGEST_EXACT && number <= LARGEST_EXACT && number == (double)(int64_t)number)
        return (int64_t)number;
    pk_import_fail(import, "%s must be a whole number below 2^53", what);
    return 0;
}

const char *pk_json_text(pk_import *import, const cJSON *object, const char *name)
{
    const cJSON *member = pk_json_member(object, name);
    if (cJSON_IsString(member))
        return member->valuestring;
    if (member)
        pk_import_fail(import, "\"%s\" must be a string", name);
    return "";
}

uint32_t pk_json_line(const cJSON *object, const char *name, int first)
{
    const cJSON *member = pk_json_member(object, name);
    double line = cJSON_IsNumber(member) ? member->valuedouble - first + 1 : 0;
    return line >= 1 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

uint64_t pk_json_nanoseconds(pk_import *import, double nanoseconds, const char *what)
{
    if (nanoseconds >= 0 && nanoseconds < LONGEST_TIME)
        return (uint64_t)(nanoseconds + 0.5L);
    pk_import_fail(import, "%s is %s", what,
                   nanoseconds < 0 ? "negative" : "over the limit of 2^62 nanoseconds");
    return 0;
}
