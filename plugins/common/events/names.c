/* Finding out what a name means: the order in which its sources are asked, and the cache roles. */
#include "events/sources.h"

#include "base/text.h"
#include "events/cache.h"

void pk_spec_clear(pk_event_spec *spec)
{
    PK_EACH (encoding, &spec->encodings)
        pk_vector_clear(&encoding->cpus);
    pk_vector_clear(&spec->encodings);
}

/* Any name but a role's. Tables and libpfm4 come late, because they cost time. */
static pk_error *encode_event(pk_events *events, const char *name, pk_event_spec *spec)
{
    if (pk_starts_with(name, "mem:"))
        return pk_breakpoint_encode(name, spec);
    pk_generic_encode(events, name, spec);
    if (!pk_spec_is_known(spec))
        pk_tracepoint_encode(name, spec);
    if (pk_spec_is_known(spec))
        return NULL;
    pk_error *error = pk_tables_load(events);
    if (error)
        return error;
    pk_table_encode(events, name, spec);
    if (!pk_spec_is_known(spec))
        error = pk_sysfs_encode(events, name, spec);
    if (!error && !pk_spec_is_known(spec))
        error = pk_libpfm_encode(events, name, spec);
    return error;
}

/* Adds a remark about one type of core to those about the others. */
static void add_remark(pk_events *events, const pk_core *core, const char **remarks,
                       const char *remark)
{
    if (events->machine->cores.count > 1)
        remark = pk_events_text(events, "%s: %s", core->pmu->name, remark);
    *remarks = *remarks ? pk_events_text(events, "%s; %s", *remarks, remark) : remark;
}

static pk_error *encode_table_text(pk_events *events, const char *text, pk_event_spec *spec)
{
    PK_AUTO_VECTOR pk_written_events written = {0};
    pk_error *error = pk_parse_events(&events->texts, text, &written);
    if (error)
        return error;
    const pk_written_event *event = written.rows;
    error = event->terms ? pk_pmu_encode(events, event->name, event->terms, spec)
                         : encode_event(events, event->name, spec);
    return error ? error : pk_apply_modifiers(event->modifiers, spec);
}

/* An encoding that serves all cores is tied to this one. */
bool pk_copy_encodings(pk_events *events, const pk_core *core, const pk_event_spec *found,
                       pk_event_spec *spec)
{
    uint32_t before = spec->encodings.count;
    uint32_t core_type = (uint32_t)(core - events->machine->cores.rows);
    PK_EACH (encoding, &found->encodings) {
        if (encoding->hybrid && encoding->core_type != core_type)
            continue;
        pk_encoding *copy = pk_push(&spec->encodings, pk_encoding_for_core(events->machine, core));
        copy->attr = encoding->attr;
        copy->pmu = encoding->pmu;
        copy->row = encoding->row;
        copy->sampled_role = encoding->sampled_role;
    }
    if (spec->encodings.count == before)
        return false;
    spec->unit = found->unit;
    spec->scale = found->scale;
    spec->flags |= found->flags;
    spec->levels_given |= found->levels_given;
    spec->most_precise |= found->most_precise;
    return true;
}

static pk_error *encode_role_text(pk_events *events, const char *text, pk_event_spec *spec)
{
    events->machine->inside_role = true;
    pk_error *error = encode_table_text(events, text, spec);
    events->machine->inside_role = false;
    return error;
}

static const char *why_no_role(pk_events *events, const pk_core *core, const pk_pmu_role *row)
{
    if (row && row->caveat)
        return row->caveat;
    if (core->table)
        return pk_events_text(events, "the table %s has no event for it", core->table->name);
    return pk_events_text(events, "no event table serves this CPU (%s, family %u, model 0x%x)",
                          core->identity.vendor, core->identity.family, core->identity.model);
}

static pk_error *encode_role_on_core(pk_events *events, const pk_core *core, const char *role,
                                     pk_event_spec *spec)
{
    const pk_pmu_role *row = pk_table_role(core, role);
    if (!row || !row->event) {
        add_remark(events, core, &spec->caveat, why_no_role(events, core, row));
        return NULL;
    }
    const char *text = events->sampling && row->sampled_event ? row->sampled_event : row->event;
    PK_AUTO(pk_spec_clear) pk_event_spec found = pk_spec_begin(text);
    pk_error *error = encode_role_text(events, text, &found);
    PK_EACH (encoding, &found.encodings)
        encoding->sampled_role = text == row->event ? NULL : row;
    if (!error && !pk_spec_is_known(&found) && !strchr(text, '/'))
        error = pk_fail("no such event");
    if (!error && found.system_only)
        error = pk_fail("it is not an event of a core");
    if (error)
        return pk_error_wrap(error, "table %s: %s", core->table->name, text);

    if (!pk_copy_encodings(events, core, &found, spec)) {
        add_remark(events, core, &spec->caveat,
                   pk_events_text(events, "this CPU does not have %s", text));
        return NULL;
    }
    add_remark(events, core, &spec->source, text);
    if (row->caveat)
        add_remark(events, core, &spec->caveat, row->caveat);
    else if (text != row->event)
        add_remark(events, core, &spec->caveat,
                   pk_events_text(events,
                                  "it is counted as %s, which its samples only come close to",
                                  row->event));
    return NULL;
}

pk_error *pk_role_use_counted_event(pk_events *events, pk_event_spec *spec, pk_encoding *encoding)
{
    const pk_pmu_role *role = PK_TAKE(encoding->sampled_role);
    PK_AUTO(pk_spec_clear) pk_event_spec found = pk_spec_begin(role->event);
    pk_error *error = encode_role_text(events, role->event, &found);
    PK_EACH (counted, &found.encodings) {
        if (counted->hybrid && counted->core_type != encoding->core_type)
            continue;
        encoding->attr.type = counted->attr.type;
        encoding->attr.config = counted->attr.config;
        encoding->attr.config1 = counted->attr.config1;
        encoding->attr.config2 = counted->attr.config2;
        if (spec->most_precise)
            encoding->attr.precise_ip = counted->attr.precise_ip;
        encoding->row = counted->row;

        const char *replaced = strstr(spec->source, role->sampled_event);
        spec->source =
            pk_events_text(events, "%.*s%s%s", (int)(replaced - spec->source), spec->source,
                           role->event, replaced + strlen(role->sampled_event));
        spec->flags |= PK_EVENT_APPROXIMATE;
        spec->caveat = pk_events_text(
            events, "%s is not available here, so %s is sampled, which lands after its cause%s%s",
            role->sampled_event, role->event, role->caveat ? "; " : "", role->caveat ?: "");
        pk_log(events->host, PK_LOG_WARNING, "%s: %s", spec->name, spec->caveat);
        break;
    }
    return error;
}

static pk_error *encode_role(pk_events *events, const char *role, pk_event_spec *spec)
{
    pk_error *error = pk_tables_load(events);
    spec->plain_name = role;
    PK_EACH (core, &events->machine->cores)
        if (!error)
            error = encode_role_on_core(events, core, role, spec);
    if (spec->caveat)
        spec->flags |= spec->encodings.count ? PK_EVENT_APPROXIMATE : PK_EVENT_UNSUPPORTED;
    return error;
}

static bool tables_have_role(pk_events *events, const char *role)
{
    PK_EACH (core, &pk_machine_of(events)->cores)
        if (pk_table_role(core, role))
            return true;
    return false;
}

pk_error *pk_name_encode(pk_events *events, const char *name, pk_event_spec *spec)
{
    if (events->machine && events->machine->inside_role)
        return encode_event(events, name, spec);
    for (pk_cache_role role = 0; role < PK_CACHE_ROLES; role++)
        if (strcasecmp(name, pk_cache_role_name(role)) == 0)
            return encode_role(events, pk_cache_role_name(role), spec);
    if (events->all_roles) {
        pk_error *error = pk_tables_load(events);
        if (error || tables_have_role(events, name))
            return error ? error : encode_role(events, name, spec);
    }
    return encode_event(events, name, spec);
}

/* "cycles:x" is a generic event with a modifier that is none. */
static pk_error *check_for_bad_modifier(pk_events *events, const char *name)
{
    const char *colon = strrchr(name, ':');
    if (!colon)
        return NULL;
    const char *before = pk_events_text(events, "%.*s", (int)(colon - name), name);
    PK_AUTO(pk_spec_clear) pk_event_spec spec = pk_spec_begin(before);
    pk_generic_encode(events, before, &spec);
    return pk_spec_is_known(&spec) ? pk_apply_modifiers(colon + 1, &spec) : NULL;
}

pk_error *pk_fail_unknown_name(pk_events *events, const char *name)
{
    pk_error *error = check_for_bad_modifier(events, name);
    if (error)
        return error;
    PK_AUTO_VECTOR pk_catalogue all = {0};
    for (pk_category category = 0; category < PK_CATEGORIES; category++)
        pk_error_destroy(pk_catalogue_add(events, category, &all));
    pk_nearest nearest = {.wanted = name};
    PK_EACH (entry, &all)
        pk_nearest_offer(&nearest, entry->name);

    const char *missing = strchr(name, ':') ? pk_tracepoints_missing() : NULL;
    if (missing && !strstr(name, "::"))
        return pk_fail_usage(PK_EVENTS_OPTION, "unknown event; %s", missing);
    if (nearest.best)
        return pk_fail_usage(PK_EVENTS_OPTION, "unknown event; did you mean %s?", nearest.best);
    return pk_fail_usage(PK_EVENTS_OPTION, "unknown event; `profkit list` shows the names");
}
