/* Choosing a vendor's table for each type of core, and looking things up in it. */
#include "events/sources.h"

#include "base/text.h"

#define PMU_OPTION "pmu"

enum {
    BASE_LIMIT = 64,
    /* Recent Intel cores offer precision 3 on one counter only, which events would have to share.
     */
    TABLE_PRECISION = 2
};

static bool covers(const pk_pmu_cpus *cpus, const pk_core *core)
{
    const pk_cpu_identity *cpu = &core->identity;
    if (cpus->pmu && !(core->pmu && strcmp(cpus->pmu, core->pmu->name) == 0))
        return false;
    return !cpus->vendor ||
           (strcasecmp(cpus->vendor, cpu->vendor) == 0 && cpus->family == cpu->family &&
            cpus->first_model <= cpu->model && cpu->model <= cpus->last_model);
}

static bool serves(const pk_pmu_table *table, const pk_core *core)
{
    PK_EACH_ROW (pk_pmu_cpus, cpus, table->cpus)
        if (covers(cpus, core))
            return true;
    return false;
}

typedef struct candidate {
    const pk_pmu_table *table;
    const char *plugin;
} candidate;

typedef PK_VECTOR(candidate) candidates;

static bool has_nameless_rows(const pk_pmu_table *table)
{
    PK_EACH_ROW (pk_pmu_event, event, table->events)
        if (!event->name)
            return true;
    PK_EACH_ROW (pk_pmu_role, role, table->roles)
        if (!role->role)
            return true;
    PK_EACH_ROW (pk_pmu_metric, metric, table->metrics)
        if (!metric->name || !metric->numerator)
            return true;
    return false;
}

/* What keeps a table from being used; or NULL. */
static const char *flaw_of(const pk_pmu_table *table)
{
    uint32_t depth = 0;
    for (const pk_pmu_table *part = table; part; part = part->base) {
        if (!PK_HAS(pk_pmu_table, part, base))
            return "its `size`, or that of its base, is not sizeof(pk_pmu_table)";
        if (has_nameless_rows(part))
            return "a row has no name, or a metric no numerator";
        if (++depth > BASE_LIMIT)
            return "its bases form a circle";
    }
    return table && table->name ? NULL : "it has no name";
}

static void find_candidates(const pk_host *host, candidates *found)
{
    pk_array offers = host->offers(host, PK_PMU);
    PK_EACH_ROW (pk_offer, offer, offers) {
        const pk_pmu *pmu = offer->extension;
        pk_array tables = PK_HAS(pk_pmu, pmu, tables) ? pmu->tables : (pk_array){0};
        if (!tables.count)
            pk_log(host, PK_LOG_WARNING, "plugin %s: its pk_pmu has no `size` or no tables",
                   offer->plugin);
        for (uint32_t i = 0; i < tables.count; i++) {
            const pk_pmu_table *table = *PK_ROW(const pk_pmu_table *, tables, i);
            const char *flaw = flaw_of(table);
            if (flaw)
                pk_log(host, PK_LOG_WARNING,
                       "plugin %s: an event table is left out (number %u): %s", offer->plugin,
                       i + 1, flaw);
            else
                pk_push(found, (candidate){table, offer->plugin});
        }
    }
}

static bool is_named(const candidate *offered, const char *name)
{
    return strcmp(offered->table->name, name) == 0 || strcmp(offered->plugin, name) == 0;
}

static void assign(pk_core *core, const candidate *chosen)
{
    core->table = chosen->table;
    core->plugin = chosen->plugin;
}

/* Gives each core that has no table the first that serves it. True if any got one. */
static bool assign_serving(pk_machine *machine, const candidates *all, const char *name)
{
    bool assigned = false;
    PK_EACH (core, &machine->cores)
        PK_EACH (offered, all)
            if (!core->table && (!name || is_named(offered, name)) &&
                serves(offered->table, core)) {
                assign(core, offered);
                assigned = true;
            }
    return assigned;
}

static pk_error *fail_choice(const candidates *all, const char *name, bool ambiguous)
{
    PK_AUTO_VECTOR pk_scratch names = {0};
    pk_nearest nearest = {.wanted = name};
    PK_EACH (offered, all) {
        if (!ambiguous || is_named(offered, name))
            pk_text_append(&names, "%s%s", names.count ? ", " : "", offered->table->name);
        pk_nearest_offer(&nearest, offered->table->name);
        pk_nearest_offer(&nearest, offered->plugin);
    }
    if (ambiguous)
        return pk_fail_usage(PMU_OPTION, "no table of %s is for this CPU; name one of %s", name,
                             names.rows);
    if (nearest.best)
        return pk_fail_usage(PMU_OPTION, "unknown event table '%s'; did you mean %s?", name,
                             nearest.best);
    return pk_fail_usage(PMU_OPTION, "unknown event table '%s'; installed are: %s", name,
                         names.count ? names.rows : "none");
}

/* The user's choice holds even for a CPU that it was not written for. */
static pk_error *assign_named(pk_events *events, const candidates *all)
{
    if (assign_serving(events->machine, all, events->pmu))
        return NULL;
    const candidate *chosen = NULL;
    PK_EACH (offered, all) {
        if (strcmp(offered->table->name, events->pmu) == 0) {
            chosen = offered;
            break;
        }
        if (chosen && is_named(offered, events->pmu))
            return fail_choice(all, events->pmu, true);
        if (is_named(offered, events->pmu))
            chosen = offered;
    }
    if (!chosen)
        return fail_choice(all, events->pmu, false);
    PK_EACH (core, &events->machine->cores)
        assign(core, chosen);
    if (chosen->table->cpus.count)
        pk_log(events->host, PK_LOG_WARNING,
               "the event table %s is for another CPU: its events may count something else here",
               chosen->table->name);
    return NULL;
}

pk_error *pk_tables_load(pk_events *events)
{
    pk_machine *machine = pk_machine_of(events);
    if (machine->tables_loaded)
        return NULL;
    PK_EACH (core, &machine->cores)
        core->identity = pk_core_identify(events, core);
    PK_AUTO_VECTOR candidates all = {0};
    find_candidates(events->host, &all);
    pk_error *error = events->pmu ? assign_named(events, &all) : NULL;
    if (error)
        return error;
    assign_serving(machine, &all, NULL);
    machine->tables_loaded = true;
    return NULL;
}

const char *pk_events_tables(pk_events *events)
{
    if (!events->machine)
        return NULL;
    PK_AUTO_VECTOR pk_scratch text = {0};
    PK_EACH (core, &events->machine->cores) {
        if (!core->table)
            continue;
        pk_text_append(&text, "%s%s (%s)", text.count ? ", " : "", core->table->name, core->plugin);
        if (events->machine->cores.count > 1)
            pk_text_append(&text, " for %s", core->pmu->name);
    }
    return pk_intern(&events->texts, text.rows);
}

pk_error *pk_events_emit_tables(pk_events *events)
{
    pk_property_record tables = {
        .header = PK_RECORD_HEADER(pk_property_record, PK_RECORD_PROPERTY),
        .key = "pmu",
        .value = pk_events_tables(events),
    };
    return tables.value ? pk_emit(events->host, &tables.header) : NULL;
}

static bool is_present(const pk_core *core, const pk_pmu_event *event)
{
    if (!(event->flags & PK_PMU_IF_IN_SYSFS) || !core->pmu)
        return true;
    PK_AUTO_FREE char *definition = pk_sysfs_event_file(core->pmu, event->name, "");
    return definition != NULL;
}

const pk_pmu_event *pk_table_event(const pk_core *core, const char *name)
{
    for (const pk_pmu_table *table = core->table; table; table = table->base)
        PK_EACH_ROW (pk_pmu_event, event, table->events)
            if (strcasecmp(event->name, name) == 0)
                return event;
    return NULL;
}

const pk_pmu_role *pk_table_role(const pk_core *core, const char *role)
{
    for (const pk_pmu_table *table = core->table; table; table = table->base)
        PK_EACH_ROW (pk_pmu_role, row, table->roles)
            if (strcasecmp(row->role, role) == 0)
                return row;
    return NULL;
}

void pk_table_encode(pk_events *events, const char *name, pk_event_spec *spec)
{
    const pk_pmu_event *event = NULL;
    PK_EACH (core, &events->machine->cores) {
        const pk_pmu_event *row = pk_table_event(core, name);
        event = row ? row : event;
        if (!row || !is_present(core, row))
            continue;
        pk_encoding encoding = pk_encoding_for_core(events->machine, core);
        encoding.attr.config = row->config;
        encoding.attr.config1 = row->config1;
        encoding.attr.config2 = row->config2;
        encoding.row = row;
        if (events->sampling && row->flags & PK_PMU_PRECISE) {
            encoding.attr.precise_ip = TABLE_PRECISION;
            spec->most_precise = true;
        }
        pk_push(&spec->encodings, encoding);
    }
    if (!event)
        return;
    spec->plain_name = event->name;
    if (!spec->encodings.count) {
        spec->flags |= PK_EVENT_UNSUPPORTED;
        spec->caveat = pk_events_text(events, "this CPU does not implement %s", event->name);
    }
}

void pk_tables_list(pk_events *events, pk_catalogue *catalogue)
{
    PK_EACH (core, &events->machine->cores)
        for (const pk_pmu_table *table = core->table; table; table = table->base)
            PK_EACH_ROW (pk_pmu_event, event, table->events)
                pk_push(catalogue, (pk_catalogue_entry){.name = event->name,
                                                        .description = event->description});
}
