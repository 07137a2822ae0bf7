/* Making names from a profiled program safe to show, and numbers easy to read. */
#ifndef PROFKIT_BASE_TEXT_H
#define PROFKIT_BASE_TEXT_H

#include "base/vector.h"

#include <strings.h>
#include <time.h>

/* Room for results. A zeroed one is ready; release it with pk_vector_clear(). */
typedef PK_VECTOR(char) pk_scratch;

/*
 * Valid UTF-8: a byte that is not becomes the four characters \xNN. The result is `text` itself
 * if nothing had to change; otherwise it lives in `scratch` until that is used again.
 */
const char *pk_text_utf8(const char *text, pk_scratch *scratch);

/* Likewise, and what could steer a terminal or break a line is escaped too. */
const char *pk_text_printable(const char *text, pk_scratch *scratch);

/* The terminal columns that a printable text takes. */
size_t pk_text_width(const char *text);

/* How many bytes of a printable text fit in `columns`, without splitting a character. */
size_t pk_text_fitting(const char *text, size_t columns);

/* Adds formatted text to a scratch, and keeps it ended by a NUL that `count` leaves out. */
PK_PRINTF(2, 3) const char *pk_text_append(pk_scratch *scratch, const char *format, ...);

/*
 * Finds the name nearest to a misspelt one: offer each candidate, then read `best`. It stays NULL
 * if none is close.
 */
typedef struct pk_nearest {
    const char *wanted;
    const char *best;
    size_t distance;
} pk_nearest;

void pk_nearest_offer(pk_nearest *nearest, const char *candidate);

/* Returned by value, so that it can stand in a printf: pk_grouped(samples).text */
typedef struct pk_short_text {
    char text[72];
} pk_short_text;

pk_short_text pk_grouped(uint64_t number);               /* 1,234,567 */
pk_short_text pk_duration(double nanoseconds);           /* 1.23 s */
pk_short_text pk_byte_size(uint64_t bytes);              /* 4.0 MiB */
pk_short_text pk_utc_text(time_t time);                  /* 2026-01-31T09:30:00Z */
pk_short_text pk_hex(const uint8_t *bytes, size_t size); /* up to 32 bytes, such as a build id */

/* N for a scale of 10 to the power of -N, up to 18; otherwise 0. */
int pk_text_decimals(double scale);

static inline bool pk_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool pk_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

/* [2] How many bytes of the text are UTF-8's byte order mark, which some editors begin with. */
static inline size_t pk_mark_length(const char *text)
{
    return pk_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
}

/* [2] For a reader that takes only UTF-8, to name the cause. */
static inline bool pk_has_utf16_mark(const char *text)
{
    return pk_starts_with(text, "\xff\xfe") || pk_starts_with(text, "\xfe\xff");
}

/* Equality that allows NULL. */
static inline bool pk_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* [2] Whether `name` is the event's, but for case, a `pmu/` before it, or modifiers after it. */
static inline bool pk_event_goes_by(const char *event, const char *name)
{
    const char *slash = strchr(event, '/');
    const char *bare = slash ? slash + 1 : event;
    return strncasecmp(bare, name, strlen(name)) == 0 && strchr(":/", bare[strlen(name)]);
}

/* [2] What follows the scheme of a URL, or NULL if the text is none. */
static inline const char *pk_past_scheme(const char *text)
{
    const char *end = text + strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789+");
    return end > text && pk_starts_with(end, "://") ? end + strlen("://") : NULL;
}

/* [2] Whether the text is a URL that looks as if it held a password, and so must not be shown. */
static inline bool pk_url_has_password(const char *text)
{
    const char *rest = pk_past_scheme(text);
    const char *colon = rest ? rest + strcspn(rest, ":?") : NULL;
    return rest && (memchr(colon, '@', strcspn(colon, "?")) || strstr(rest, "?password=") ||
                    strstr(rest, "&password="));
}

/* The part of a path after its last slash. */
static inline const char *pk_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#endif
