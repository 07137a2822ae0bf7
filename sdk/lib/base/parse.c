#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>

struct unit {
    const char *suffix;
    double factor;
};

static const struct unit TIME_UNITS[] = {
    {"", 1e9},   {"ns", 1},     {"us", 1e3},   {"ms", 1e6},    {"s", 1e9},
    {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {NULL, 0},
};

static const struct unit SIZE_UNITS[] = {
    {"", 1},        {"b", 1},        {"k", 0x1p10}, {"kb", 0x1p10}, {"kib", 0x1p10}, {"m", 0x1p20},
    {"mb", 0x1p20}, {"mib", 0x1p20}, {"g", 0x1p30}, {"gb", 0x1p30}, {"gib", 0x1p30}, {NULL, 0},
};

static bool parse_with_unit(const char *text, const struct unit *units, int64_t *result)
{
    if (!isdigit((unsigned char)*text) && *text != '.')
        return false;
    char *end;
    double number = strtod(text, &end);
    if (end == text)
        return false;
    end += strspn(end, " ");
    for (const struct unit *unit = units; unit->suffix; unit++) {
        if (strcasecmp(end, unit->suffix) == 0 && number * unit->factor < 0x1p62) {
            *result = (int64_t)(number * unit->factor + 0.5);
            return true;
        }
    }
    return false;
}

bool pk_parse_duration(const char *text, int64_t *nanoseconds)
{
    return parse_with_unit(text, TIME_UNITS, nanoseconds);
}

bool pk_parse_size(const char *text, int64_t *bytes)
{
    return parse_with_unit(text, SIZE_UNITS, bytes);
}

bool pk_parse_bool(const char *text, int64_t *result)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < PK_COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *result = (int64_t)(i % 2);
            return true;
        }
    }
    return false;
}

bool pk_parse_integer(const char *text, int64_t *result)
{
    char *end;
    errno = 0;
    *result = strtoll(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return end != text && !*end && !errno;
}

bool pk_parse_real(const char *text, double *result)
{
    char *end;
    *result = strtod(text, &end);
    return end != text && (!*end || strcmp(end, "%") == 0) && isfinite(*result);
}

void pk_split_list(const char *text, pk_arena *arena, pk_texts *texts)
{
    int depth = 0;
    const char *start = text;
    for (const char *next = text;; next++) {
        if (*next && strchr("([{<", *next))
            depth++;
        else if (*next && strchr(")]}>", *next) && depth)
            depth--;
        if (*next && (*next != ',' || depth))
            continue;
        start += strspn(start, " ");
        size_t length = next > start ? (size_t)(next - start) : 0;
        while (length && start[length - 1] == ' ')
            length--;
        if (length)
            pk_push(texts, pk_arena_text(arena, start, length));
        if (!*next)
            return;
        start = next + 1;
    }
}
