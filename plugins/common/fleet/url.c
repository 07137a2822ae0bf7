#include "fleet/url.h"

#include <strings.h>

#define FORM PK_FLEET_SCHEME "HOST:PORT/DATABASE"
#define NAME_LIMIT 100

bool pk_fleet_is_name(const char *text)
{
    size_t length =
        strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    return length && length <= NAME_LIMIT && !text[length];
}

/* A date stands for all of its day, hour, minute or second. */
static pk_error *parse_date(const char *key, const char *text, pk_period *covered)
{
    static const struct {
        const char *form;
        int64_t seconds;
    } forms[] = {{"%F", 86400}, {"%FT%H", 3600}, {"%FT%R", 60}, {"%FT%T", 1}, {"%FT%TZ", 1}};
    for (size_t i = 0; i < PK_COUNT_OF(forms); i++) {
        struct tm parts = {0};
        const char *end = strptime(text, forms[i].form, &parts);
        time_t start = timegm(&parts);
        *covered = (pk_period){start, start + forms[i].seconds - 1};
        if (end && !*end && pk_starts_with(pk_utc_text(start).text, text))
            return NULL;
    }
    return pk_fail_usage(NULL, "%s: '%s' is not a UTC date such as 2026-01-31 or 2026-01-31T09:30",
                         key, text);
}

pk_error *pk_period_narrow(pk_period *period, const char *since, const char *until)
{
    pk_period first = *period, last = *period;
    pk_error *error = since ? parse_date("since", since, &first) : NULL;
    if (!error && until)
        error = parse_date("until", until, &last);
    *period = (pk_period){PK_MAX(period->first, first.first), PK_MIN(period->last, last.last)};
    return error;
}

static pk_error *refuse_password(void)
{
    return pk_fail_usage(NULL, "a password in a URL is there for every user of this machine to "
                               "see; put it in " PK_FLEET_PASSWORD
                               ", or in a file that " PK_FLEET_PASSWORD "_FILE names");
}

static const char *keep(pk_fleet_url *url, const char *text)
{
    return text ? pk_arena_text(&url->arena, text, strlen(text)) : NULL;
}

static const char *part_of(const pk_curl *curl, CURLU *parsed, CURLUPart part, pk_fleet_url *url)
{
    char *text = NULL;
    curl->url_get(parsed, part, &text, part == CURLUPART_USER ? CURLU_URLDECODE : 0);
    const char *kept = keep(url, text);
    curl->free(text);
    return kept;
}

static pk_error *read_base(const pk_curl *curl, CURLU *parsed, pk_fleet_url *url)
{
    if (!pk_is_fleet_url(url->base) ||
        curl->url_set(parsed, CURLUPART_URL, url->base, CURLU_NON_SUPPORT_SCHEME) != CURLUE_OK)
        return pk_fail_usage(NULL, "a fleet's URL has the form " FORM
                                   ", or begins with " PK_FLEET_TLS_SCHEME " for TLS");
    if (part_of(curl, parsed, CURLUPART_PASSWORD, url))
        return refuse_password();
    char *path = (char *)part_of(curl, parsed, CURLUPART_PATH, url);
    if (strlen(path) > 1 && pk_ends_with(path, "/"))
        *strrchr(path, '/') = '\0';
    url->database = path + 1;
    if (!pk_fleet_is_name(url->database) || strchr(url->base, '#'))
        return pk_fail_usage(NULL, "the URL must name a database, in letters, digits, _ and -, as "
                                   "in " FORM);
    bool uses_tls = pk_starts_with(url->base, PK_FLEET_TLS_SCHEME);
    const char *port = part_of(curl, parsed, CURLUPART_PORT, url) ?: uses_tls ? "8443" : "8123";
    PK_AUTO_FREE char *http = pk_format("%s://%s:%s", uses_tls ? "https" : "http",
                                        part_of(curl, parsed, CURLUPART_HOST, url), port);
    url->http = keep(url, http);
    url->is_local =
        strstr(http, "//localhost:") || strstr(http, "//127.0.0.1:") || strstr(http, "//[::1]:");
    url->user = part_of(curl, parsed, CURLUPART_USER, url);
    return NULL;
}

static pk_error *read_condition(const pk_curl *curl, const char *escaped, pk_fleet_url *url)
{
    int size = 0;
    char *unescaped = curl->easy_unescape(NULL, escaped, 0, &size);
    const char *text = keep(url, unescaped ? unescaped : "");
    curl->free(unescaped);
    const char *value = strchr(text, '=');
    if (!value || *text == '=' || strlen(text) != (size_t)size)
        return pk_fail_usage(NULL, "after its ?, a URL has LABEL=VALUE&LABEL=VALUE...; in a value, "
                                   "write %%26 for & and %%25 for %%");
    value++;
    if (strncasecmp(text, "password=", strlen("password=")) == 0)
        return refuse_password();
    if (pk_starts_with(text, "since="))
        return pk_period_narrow(&url->period, value, NULL);
    if (pk_starts_with(text, "until="))
        return pk_period_narrow(&url->period, NULL, value);
    pk_push(&url->labels, text);
    return NULL;
}

pk_error *pk_fleet_url_parse(const pk_curl *curl, const char *text, pk_fleet_url *url)
{
    *url = (pk_fleet_url){.period = {0, UINT32_MAX}};
    /* The query is ours alone, so it may hold what HTTP would not allow. */
    char *query = (char *)keep(url, text);
    url->base = query;
    strsep(&query, "?");
    CURLU *parsed = curl->url();
    pk_error *error = read_base(curl, parsed, url);
    curl->url_cleanup(parsed);
    for (const char *condition; !error && (condition = strsep(&query, "&"));) {
        url->has_query |= *condition != '\0';
        error = *condition ? read_condition(curl, condition, url) : NULL;
    }
    return error;
}

void pk_fleet_url_clear(pk_fleet_url *url)
{
    pk_vector_clear(&url->labels);
    pk_arena_clear(&url->arena);
}
