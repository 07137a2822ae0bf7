/* What a group asks of its members: that they fit the counters, and run on the same cores. */
#include "events/sources.h"

typedef PK_VECTOR(const pk_pmu_event *) table_rows;

static pk_error *check_row(const pk_pmu_event *row, const table_rows *members)
{
    int competing = 0;
    PK_EACH (member, members) {
        const pk_pmu_event *other = *member;
        if (other != row && row->flags & other->flags & PK_PMU_ALONE)
            return pk_fail_usage(PK_EVENTS_OPTION, "%s and %s cannot be in one group", row->name,
                                 other->name);
        competing += other->counters && !(other->counters & ~row->counters);
    }
    if (competing > __builtin_popcount(row->counters))
        return pk_fail_usage(PK_EVENTS_OPTION,
                             "%d events of a group need the %d counters that %s can use; split it",
                             competing, __builtin_popcount(row->counters), row->name);
    return NULL;
}

/* Other events may have fixed counters, so the kernel is left to judge them. */
static pk_error *check_fit(const pk_events *events, uint32_t first, const pk_core *core)
{
    PK_AUTO_VECTOR table_rows members = {0};
    for (uint32_t i = first; i < events->list.count; i++)
        PK_EACH (encoding, &events->list.rows[i].encodings)
            if (encoding->row && &events->machine->cores.rows[encoding->core_type] == core)
                pk_push(&members, encoding->row);
    if (core->table->counters && members.count > core->table->counters)
        return pk_fail_usage(PK_EVENTS_OPTION,
                             "a group of %u events does not fit in %u counters; split it",
                             members.count, core->table->counters);
    PK_EACH (member, &members) {
        pk_error *error = check_row(*member, &members);
        if (error)
            return error;
    }
    return NULL;
}

static bool group_runs_on(const pk_events *events, uint32_t first, uint32_t core_type)
{
    for (uint32_t i = first; i < events->list.count; i++)
        PK_EACH (encoding, &events->list.rows[i].encodings)
            if (encoding->hybrid && encoding->core_type == core_type)
                return true;
    return false;
}

/* On a hybrid CPU a group is really several, and a software event has to be in each. */
static void join_each_core_type(pk_events *events, uint32_t first, pk_event_spec *member)
{
    if (member->encodings.count != 1 || member->encodings.rows[0].hybrid || member->system_only)
        return;
    pk_encoding plain = member->encodings.rows[0];
    member->encodings.count = 0;
    PK_EACH (core, &events->machine->cores) {
        if (!group_runs_on(events, first, (uint32_t)(core - events->machine->cores.rows)))
            continue;
        pk_encoding *tied =
            pk_push(&member->encodings, pk_encoding_for_core(events->machine, core));
        tied->attr = plain.attr;
        tied->pmu = plain.pmu;
    }
    if (!member->encodings.count)
        pk_push(&member->encodings, plain);
}

pk_error *pk_group_close(pk_events *events, uint32_t first)
{
    for (uint32_t i = first; i < events->list.count; i++) {
        pk_event_spec *member = &events->list.rows[i];
        member->group = first;
        if (member->system_only != events->list.rows[first].system_only)
            return pk_fail_usage(PK_EVENTS_OPTION,
                                 "%s and %s cannot be in one group: only one is an uncore event",
                                 events->list.rows[first].name, member->name);
        /* The kernel takes these from a group's leader, and refuses them on the others. */
        PK_EACH (encoding, &member->encodings)
            if (i > first)
                encoding->attr.pinned = encoding->attr.exclusive = 0;
        if (events->machine)
            join_each_core_type(events, first, member);
    }
    if (!events->machine)
        return NULL;
    PK_EACH (core, &events->machine->cores) {
        pk_error *error = core->table ? check_fit(events, first, core) : NULL;
        if (error)
            return pk_error_wrap(error, "table %s", core->table->name);
    }
    return NULL;
}
