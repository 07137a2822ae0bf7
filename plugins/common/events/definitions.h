/* What a list of events tells the host: their definitions, metrics and tables. */
#ifndef PROFKIT_EVENTS_DEFINITIONS_H
#define PROFKIT_EVENTS_DEFINITIONS_H

#include "events/events.h"

typedef PK_VECTOR(pk_metric_record) pk_metric_records;

/* The definition of the event at `index`, numbered so. Add PK_EVENT_SAMPLED or _COUNTED to it. */
pk_event_record pk_events_record(const pk_events *events, uint32_t index);

/* What an event comes to, as "cpu_core/config=0x151/ + cpu_atom/config=0x8d1/"; or NULL. */
const char *pk_events_encoding_text(pk_events *events, const pk_event_spec *spec);

/* Adds the metrics that can be worked out from the list. Those of samples are columns. */
void pk_events_metrics(pk_events *events, pk_metric_records *metrics);

/* The types of core that an event counts on, one bit each. */
uint64_t pk_event_cores(const pk_events *events, const pk_event_spec *spec);
#define PK_ALL_CORES UINT64_MAX

/*
 * On a hybrid CPU, one of a metric's events may count on types of core that lack the other. This
 * adds a copy of it for just the types that have both, once, and makes the metric use that.
 */
void pk_events_match_cores(pk_events *events, pk_metric_record *metric);

/* Changes an encoding that has a `sampled_role` into the event with which that role is counted. */
pk_error *pk_role_use_counted_event(pk_events *events, pk_event_spec *spec, pk_encoding *encoding);

/* The tables that were consulted, as "zen4 (pmu-amd)"; NULL if none was. */
const char *pk_events_tables(pk_events *events);

/* Emits those tables as the property "pmu". */
pk_error *pk_events_emit_tables(pk_events *events);

/* As pk_events_add_all(), but the whole list is then one group. */
pk_error *pk_events_add_members(pk_events *events, pk_array texts);

#endif
