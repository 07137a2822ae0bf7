/* Every name that a user can give to an event on this machine. */
#ifndef PROFKIT_EVENTS_CATALOGUE_H
#define PROFKIT_EVENTS_CATALOGUE_H

#include "events/events.h"

typedef enum pk_category {
    PK_CATEGORY_HARDWARE,
    PK_CATEGORY_SOFTWARE,
    PK_CATEGORY_CACHE, /* the roles, and the kernel's generic cache events */
    PK_CATEGORY_TRACEPOINT,
    PK_CATEGORY_RAW, /* from vendors' tables, sysfs and libpfm4 */
    PK_CATEGORY_METRIC,
    PK_CATEGORIES
} pk_category;

typedef struct pk_catalogue_entry {
    const char *name;
    const char *description;     /* or NULL */
    const pk_pmu_metric *metric; /* for a metric; otherwise NULL */
} pk_catalogue_entry;

/* Its texts live as long as the pk_events that filled it. */
typedef PK_VECTOR(pk_catalogue_entry) pk_catalogue;

/* Adds the names of one category, each once. */
pk_error *pk_catalogue_add(pk_events *events, pk_category category, pk_catalogue *catalogue);

/* Warns of each mistake in the tables that were consulted. It empties the list of events. */
void pk_tables_check(pk_events *events);

pk_metric_record pk_metric_to_record(const pk_pmu_metric *metric);

/* Why no tracepoint can be named here, with the cure; NULL if they can. */
const char *pk_tracepoints_missing(void);

#endif
