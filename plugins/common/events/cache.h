/* What the collectors of a cache-miss table share: its two modes, their roles and its metrics. */
#ifndef PROFKIT_EVENTS_CACHE_H
#define PROFKIT_EVENTS_CACHE_H

#include "events/definitions.h"

typedef enum pk_cache_mode {
    PK_INSTRUCTION_CACHES,
    PK_DATA_CACHES
} pk_cache_mode;

/* The index of its choice is a pk_cache_mode. */
#define PK_CACHE_MODE_OPTION                                                                  \
    {                                                                                         \
        .name = "mode", .type = PK_OPTION_TEXT, .default_value = "icache",                    \
        .choices = "icache|dcache", .help = "Find hotspots of the instruction or data caches" \
    }

/* The four of each mode lie together, and each refill comes before its access. */
typedef enum pk_cache_role {
    PK_L1I_REFILL,
    PK_L1I_ACCESS,
    PK_L2I_REFILL,
    PK_L2I_ACCESS,
    PK_L1D_REFILL,
    PK_L1D_ACCESS,
    PK_L2D_REFILL,
    PK_L2D_ACCESS,
    PK_CACHE_ROLES
} pk_cache_role;

const char *pk_cache_role_name(pk_cache_role role);

static inline pk_cache_mode pk_cache_role_mode(pk_cache_role role)
{
    return role < PK_L1D_REFILL ? PK_INSTRUCTION_CACHES : PK_DATA_CACHES;
}

/*
 * Adds the four miss rates, of which the mode's two are columns, then IPC if there are cycles,
 * then the mode's refills per thousand instructions.
 */
void pk_cache_metrics(pk_cache_mode mode, bool has_cycles, pk_metric_records *records);

pk_error *pk_emit_metrics(const pk_host *host, const pk_metric_records *metrics);

#endif
