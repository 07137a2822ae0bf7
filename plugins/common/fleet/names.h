/* What a plugin needs to know of fleets if it only passes their URLs on. */
#ifndef PROFKIT_FLEET_NAMES_H
#define PROFKIT_FLEET_NAMES_H

#include "base/text.h"

#define PK_FLEET_SCHEME "clickhouse://"
#define PK_FLEET_TLS_SCHEME "clickhouses://"
#define PK_FLEET_PASSWORD "CLICKHOUSE_PASSWORD"

static inline bool pk_is_fleet_url(const char *text)
{
    return pk_starts_with(text, PK_FLEET_SCHEME) || pk_starts_with(text, PK_FLEET_TLS_SCHEME);
}

#endif
