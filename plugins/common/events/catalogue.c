#include "events/sources.h"

#include <ctype.h>

/* Keeps the first entry of each name, which is the one that the name resolves to. */
static void drop_repeats(pk_catalogue *catalogue, uint32_t first)
{
    PK_AUTO(pk_pool_clear) pk_pool seen = {0};
    uint32_t kept = first;
    for (uint32_t i = first; i < catalogue->count; i++) {
        PK_AUTO_FREE char *lower = pk_strdup(catalogue->rows[i].name);
        for (char *letter = lower; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        if (pk_pool_number(&seen, lower, strlen(lower)) == kept - first)
            catalogue->rows[kept++] = catalogue->rows[i];
    }
    catalogue->count = kept;
}

pk_error *pk_catalogue_add(pk_events *events, pk_category category, pk_catalogue *catalogue)
{
    bool needs_tables =
        events->pmu || category == PK_CATEGORY_RAW || category == PK_CATEGORY_METRIC;
    pk_error *error = needs_tables ? pk_tables_load(events) : NULL;
    if (error)
        return error;
    uint32_t first = catalogue->count;
    switch (category) {
    case PK_CATEGORY_CACHE:
        pk_roles_list(catalogue);
        pk_generic_list(events, category, catalogue);
        break;
    case PK_CATEGORY_TRACEPOINT:
        pk_tracepoints_list(events, "*:*", catalogue);
        break;
    case PK_CATEGORY_RAW:
        pk_tables_list(events, catalogue);
        pk_sysfs_list(events, catalogue);
        pk_libpfm_list(events, catalogue);
        break;
    case PK_CATEGORY_METRIC:
        pk_metrics_list(events, catalogue);
        break;
    default:
        pk_generic_list(events, category, catalogue);
    }
    drop_repeats(catalogue, first);
    return NULL;
}
