/* clickhouse://[USER@]HOST[:PORT]/DATABASE[?LABEL=VALUE&...], or clickhouses:// for TLS. */
#ifndef PROFKIT_FLEET_URL_H
#define PROFKIT_FLEET_URL_H

#include "fleet/curl.h"
#include "fleet/names.h"

/* Seconds since 1970. Both ends are included. */
typedef struct pk_period {
    int64_t first;
    int64_t last;
} pk_period;

typedef struct pk_fleet_url {
    const char *base; /* without the query. Messages begin with it */
    const char *http; /* scheme, host and port */
    const char *user; /* or NULL */
    const char *database;
    pk_texts labels;  /* KEY=VALUE. Of those with one key, a recording needs any */
    pk_period period; /* from the keys `since` and `until` */
    bool has_query;
    bool is_local;
    pk_arena arena;
} pk_fleet_url;

/* An error never repeats the text, which may hold a password. Clear the result in either case. */
pk_error *pk_fleet_url_parse(const pk_curl *curl, const char *text, pk_fleet_url *url);

void pk_fleet_url_clear(pk_fleet_url *url);

/* Takes dates as --since and --until do. Either may be NULL. */
pk_error *pk_period_narrow(pk_period *period, const char *since, const char *until);

/* Whether it can stand in a statement as the name of a database or a cluster. */
bool pk_fleet_is_name(const char *text);

#endif
