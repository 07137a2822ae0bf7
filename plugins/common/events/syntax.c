#include "events/syntax.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>

#define MODIFIERS "ukhGHIpPDe"
#define PERF_ONLY_MODIFIERS "SWb"
#define BLANKS " \t\r\n"

static const char *keep(pk_pool *texts, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    uint32_t number = pk_pool_number(texts, start, (size_t)(end - start));
    return texts->texts.rows[number];
}

/* The first of `stops` that is not in quotes, or the end. */
static const char *find_unquoted(const char *text, const char *stops)
{
    bool quoted = false;
    for (; *text && (quoted || !strchr(stops, *text)); text++)
        quoted ^= *text == '\'';
    return text;
}

static bool are_modifiers(const char *text)
{
    return *text && !text[strspn(text, MODIFIERS PERF_ONLY_MODIFIERS)];
}

static pk_error *parse_event(pk_pool *texts, const char **next, pk_written_event *event)
{
    const char *start = *next + strspn(*next, BLANKS);
    /* In a breakpoint, a slash comes before the length. */
    const char *end = start + strcspn(start, pk_starts_with(start, "mem:") ? ",{}" : ",{}/");
    *event = (pk_written_event){.name = keep(texts, start, end), .modifiers = ""};
    if (!*event->name)
        return pk_fail_usage(PK_EVENTS_OPTION, "an event's name is missing");

    const char *colon = strrchr(event->name, ':');
    if (*end == '/') {
        const char *closing = find_unquoted(end + 1, "/");
        if (!*closing)
            return pk_fail_usage(PK_EVENTS_OPTION, "the terms of %s need a closing /", event->name);
        event->terms = keep(texts, end + 1, closing);
        end = closing + 1 + strcspn(closing + 1, ",{}");
        event->modifiers = keep(texts, closing + 1 + (closing[1] == ':'), end);
    } else if (colon && are_modifiers(colon + 1)) {
        event->modifiers = colon + 1;
        event->name = keep(texts, event->name, colon);
    }
    event->text = keep(texts, start, end);
    *next = end;
    return NULL;
}

static void add_modifiers(pk_pool *texts, pk_written_event *event, const char *modifiers)
{
    bool needs_colon = !event->terms && !*event->modifiers;
    PK_AUTO_FREE char *text = pk_format("%s%s%s", event->text, needs_colon ? ":" : "", modifiers);
    PK_AUTO_FREE char *all = pk_format("%s%s", event->modifiers, modifiers);
    event->text = pk_intern(texts, text);
    event->modifiers = pk_intern(texts, all);
}

static pk_error *parse_group(pk_pool *texts, const char **next, pk_written_events *written)
{
    uint32_t first = written->count;
    do {
        ++*next;
        pk_written_event event;
        pk_error *error = parse_event(texts, next, &event);
        if (error)
            return error;
        event.grouped = true;
        event.follows = written->count > first;
        pk_push(written, event);
    } while (**next == ',');
    if (**next != '}')
        return pk_fail_usage(PK_EVENTS_OPTION, "a group needs a closing }, and holds no group");

    const char *after = *next + 1;
    if (*after != ':') {
        *next = after + strspn(after, BLANKS);
        return NULL;
    }
    *next = after + strcspn(after, ",");
    for (uint32_t i = first; i < written->count; i++)
        add_modifiers(texts, &written->rows[i], keep(texts, after + 1, *next));
    return NULL;
}

pk_error *pk_parse_events(pk_pool *texts, const char *text, pk_written_events *written)
{
    for (const char *next = text;; next++) {
        next += strspn(next, BLANKS);
        pk_error *error = *next == '{'
                              ? parse_group(texts, &next, written)
                              : parse_event(texts, &next, pk_push(written, (pk_written_event){0}));
        if (!error && *next && *next != ',')
            error = pk_fail_usage(PK_EVENTS_OPTION, "a comma was expected before '%s'", next);
        if (error || !*next)
            return pk_error_wrap(error, "'%s'", text);
    }
}

void pk_parse_terms(pk_pool *texts, const char *text, pk_terms *terms)
{
    while (*text) {
        const char *equals = text + strcspn(text, "=,");
        const char *end = find_unquoted(equals, ",");
        pk_term term = {.key = keep(texts, text, equals)};
        if (*equals == '=') {
            bool quoted = end - equals > 2 && equals[1] == '\'' && end[-1] == '\'';
            term.value = keep(texts, equals + 1 + quoted, end - quoted);
        }
        pk_push(terms, term);
        text = *end ? end + 1 : end;
    }
}

bool pk_parse_number(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

static pk_error *check_modifiers(const char *modifiers, uint32_t *precision)
{
    for (const char *letter = modifiers; *letter; letter++) {
        if (!strchr(MODIFIERS, *letter))
            return pk_fail_usage(PK_EVENTS_OPTION,
                                 "'%c' is not a modifier; they are u k h G H I p P D e", *letter);
        *precision += *letter == 'p';
    }
    if (*precision > PK_MOST_PRECISE)
        return pk_fail_usage(PK_EVENTS_OPTION, "ppp is the highest precision");
    return NULL;
}

pk_error *pk_apply_modifiers(const char *modifiers, pk_event_spec *spec)
{
    uint32_t precision = 0;
    pk_error *error = check_modifiers(modifiers, &precision);
    if (error)
        return error;
    bool levels = strpbrk(modifiers, "ukh");
    spec->levels_given |= levels;
    if (levels)
        spec->flags &= ~(uint32_t)PK_EVENT_USER_ONLY;
    if (levels && !strchr(modifiers, 'k') && strchr(modifiers, 'u'))
        spec->flags |= PK_EVENT_USER_ONLY;
    if (strpbrk(modifiers, "pP"))
        spec->most_precise = strchr(modifiers, 'P');

    PK_EACH (encoding, &spec->encodings) {
        struct perf_event_attr *attr = &encoding->attr;
        if (levels) {
            attr->exclude_user = !strchr(modifiers, 'u');
            attr->exclude_kernel = !strchr(modifiers, 'k');
            attr->exclude_hv = !strchr(modifiers, 'h');
        }
        if (strpbrk(modifiers, "GH")) {
            attr->exclude_guest = !strchr(modifiers, 'G');
            attr->exclude_host = !strchr(modifiers, 'H');
        }
        if (strpbrk(modifiers, "pP"))
            attr->precise_ip = spec->most_precise ? PK_MOST_PRECISE : precision;
        attr->exclude_idle |= strchr(modifiers, 'I') != NULL;
        attr->pinned |= strchr(modifiers, 'D') != NULL;
        attr->exclusive |= strchr(modifiers, 'e') != NULL;
    }
    return NULL;
}
