/* Finding the mistakes in a vendor's table that would otherwise only show when a user met them. */
#include "events/sources.h"

#include "base/text.h"
#include "events/cache.h"

typedef struct checked_table {
    pk_events *events;
    const pk_core *core;
} checked_table;

static void complain(checked_table of, const char *kind, const char *name, const char *complaint)
{
    pk_log(of.events->host, PK_LOG_WARNING, "table %s of %s: %s %s: %s", of.core->table->name,
           of.core->plugin, kind, name, complaint);
}

/* Resolves a name as a user's would be. */
static void try_name(checked_table of, const char *kind, const char *row, const char *name)
{
    pk_events_reset(of.events);
    pk_error *error = name ? pk_events_add(of.events, name) : NULL;
    if (error)
        complain(of, kind, row, error->message);
    pk_error_destroy(error);
}

static bool is_role(const char *name)
{
    for (pk_cache_role role = 0; role < PK_CACHE_ROLES; role++)
        if (strcasecmp(name, pk_cache_role_name(role)) == 0)
            return true;
    return strcasecmp(name, "cycles") == 0 || strcasecmp(name, "instructions") == 0;
}

static void check_table(checked_table of, const pk_pmu_table *table)
{
    PK_EACH_ROW (pk_pmu_event, event, table->events)
        if (strpbrk(event->name, ",:/{}"))
            complain(of, "event", event->name, "a name holds no comma, colon, slash or brace");
    PK_EACH_ROW (pk_pmu_role, row, table->roles) {
        if (!is_role(row->role))
            complain(of, "role", row->role, "no such role; `profkit list cache` shows them");
        if (row != pk_table_role(of.core, row->role))
            continue;
        const char *names[] = {row->event, row->sampled_event};
        for (size_t i = 0; i < PK_COUNT_OF(names); i++)
            if (names[i] && !strchr(names[i], '/')) /* only the real machine has every PMU */
                try_name(of, "role", row->role, names[i]);
    }
    PK_EACH_ROW (pk_pmu_metric, metric, table->metrics) {
        if (metric->scale == 0)
            complain(of, "metric", metric->name, "its scale is 0");
        try_name(of, "metric", metric->name, metric->name);
    }
}

void pk_tables_check(pk_events *events)
{
    if (!events->machine)
        return;
    PK_EACH (core, &events->machine->cores)
        for (const pk_pmu_table *table = core->table; table; table = table->base)
            check_table((checked_table){events, core}, table);
    pk_events_reset(events);
}
