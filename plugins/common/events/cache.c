#include "events/cache.h"

#include "events/sources.h"

static const pk_catalogue_entry roles[PK_CACHE_ROLES] = {
    {.name = "l1i-refill", .description = "Fetches that missed the level 1 instruction cache"},
    {.name = "l1i-access", .description = "Fetches from the level 1 instruction cache"},
    {.name = "l2i-refill", .description = "Instruction fetches that missed the level 2 cache"},
    {.name = "l2i-access", .description = "Instruction fetches from the level 2 cache"},
    {.name = "l1d-refill", .description = "Accesses that missed the level 1 data cache"},
    {.name = "l1d-access", .description = "Accesses to the level 1 data cache"},
    {.name = "l2d-refill", .description = "Data accesses that missed the level 2 cache"},
    {.name = "l2d-access", .description = "Data accesses to the level 2 cache"},
};

const char *pk_cache_role_name(pk_cache_role role)
{
    return roles[role].name;
}

void pk_roles_list(pk_catalogue *catalogue)
{
    pk_append(catalogue, roles, PK_CACHE_ROLES);
}

void pk_cache_metrics(pk_cache_mode mode, bool has_cycles, pk_metric_records *records)
{
    bool data = mode == PK_DATA_CACHES;
    const struct {
        const char *name;
        bool wanted;
        bool column;
    } metrics[] = {
        {"l1i-miss-rate", true, !data}, {"l2i-miss-rate", true, !data},
        {"l1d-miss-rate", true, data},  {"l2d-miss-rate", true, data},
        {"ipc", has_cycles, false},     {"l1i-mpki", !data, false},
        {"l2i-mpki", !data, false},     {"l1d-mpki", data, false},
        {"l2d-mpki", data, false},
    };
    pk_events no_tables = {0};
    for (size_t i = 0; i < PK_COUNT_OF(metrics); i++) {
        pk_metric_record record = pk_metric_to_record(pk_metric_find(&no_tables, metrics[i].name));
        record.header.flags = metrics[i].column ? PK_METRIC_COLUMN : 0;
        if (metrics[i].wanted)
            pk_push(records, record);
    }
}

pk_error *pk_emit_metrics(const pk_host *host, const pk_metric_records *metrics)
{
    pk_error *error = NULL;
    for (uint32_t i = 0; !error && i < metrics->count; i++)
        error = pk_emit(host, &metrics->rows[i].header);
    return error;
}
