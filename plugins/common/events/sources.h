/*
 * The places that event names come from; internal to this library. An `encode` function adds to a
 * spec's encodings if it knows the name, and otherwise leaves the spec as it was.
 */
#ifndef PROFKIT_EVENTS_SOURCES_H
#define PROFKIT_EVENTS_SOURCES_H

#include "events/catalogue.h"
#include "events/definitions.h"
#include "events/machine.h"
#include "events/syntax.h"

/* ---- generic.c: what the kernel names itself, and raw codes ---- */

void pk_generic_encode(pk_events *events, const char *name, pk_event_spec *spec);
void pk_generic_list(pk_events *events, pk_category category, pk_catalogue *catalogue);
pk_error *pk_breakpoint_encode(const char *name, pk_event_spec *spec);

/* ---- terms.c: sysfs ---- */

/* pmu/terms/ */
pk_error *pk_pmu_encode(pk_events *events, const char *pmu, const char *terms, pk_event_spec *spec);
/* The terms of event/terms/, for a spec that has its encodings. */
pk_error *pk_terms_apply(pk_events *events, const char *terms, pk_event_spec *spec);
/* A name in the events folder of any PMU. */
pk_error *pk_sysfs_encode(pk_events *events, const char *name, pk_event_spec *spec);
void pk_sysfs_list(pk_events *events, pk_catalogue *catalogue);

/* ---- tracepoints.c ---- */

void pk_tracepoint_encode(const char *name, pk_event_spec *spec);
/* Adds those that match a pattern such as sched:*wake*. */
void pk_tracepoints_list(pk_events *events, const char *pattern, pk_catalogue *catalogue);

/* ---- tables.c: vendors' tables ---- */

/* Gives each core its table, once. */
pk_error *pk_tables_load(pk_events *events);
const pk_pmu_event *pk_table_event(const pk_core *core, const char *name);
const pk_pmu_role *pk_table_role(const pk_core *core, const char *role);
void pk_table_encode(pk_events *events, const char *name, pk_event_spec *spec);
void pk_tables_list(pk_events *events, pk_catalogue *catalogue);

/* ---- libpfm.c ---- */

pk_error *pk_libpfm_encode(pk_events *events, const char *name, pk_event_spec *spec);
void pk_libpfm_list(pk_events *events, pk_catalogue *catalogue);

/* ---- cache.c ---- */

void pk_roles_list(pk_catalogue *catalogue);

/* ---- metrics.c: the generic ones, and those of the tables that are loaded ---- */

const pk_pmu_metric *pk_metric_find(pk_events *events, const char *name);
void pk_metrics_list(pk_events *events, pk_catalogue *catalogue);

/* ---- names.c: all of the above, in order ---- */

/* Afterwards pk_spec_is_known() tells whether anything had that name. */
pk_error *pk_name_encode(pk_events *events, const char *name, pk_event_spec *spec);
pk_error *pk_fail_unknown_name(pk_events *events, const char *name);

static inline pk_event_spec pk_spec_begin(const char *name)
{
    return (pk_event_spec){.name = name, .plain_name = name, .unit = "count", .scale = 1};
}

static inline bool pk_spec_is_known(const pk_event_spec *spec)
{
    return spec->encodings.count || spec->flags & PK_EVENT_UNSUPPORTED;
}

void pk_spec_clear(pk_event_spec *spec);

/* Adds to `spec` the encodings of `found` that serve one type of core. False if there are none. */
bool pk_copy_encodings(pk_events *events, const pk_core *core, const pk_event_spec *found,
                       pk_event_spec *spec);

/* ---- hybrid.c: sets of core types are as from pk_event_cores() ---- */

/* Those that have both events. An event that no core has limits nothing. */
uint64_t pk_common_cores(const pk_events *events, const pk_event_spec *a, const pk_event_spec *b);
bool pk_event_exceeds(const pk_events *events, const pk_event_spec *spec, uint64_t cores);

/* A copy that counts only on those cores. */
pk_event_spec pk_event_on_cores(pk_events *events, const pk_event_spec *spec, uint64_t cores);

/* ---- groups.c ---- */

/* Makes one group of the events from `first` to the end of the list. */
pk_error *pk_group_close(pk_events *events, uint32_t first);

#endif
