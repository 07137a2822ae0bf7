/* Makes events of the sample types, which are the columns of each sample's values. */
#ifndef PPROF_COLUMNS_H
#define PPROF_COLUMNS_H

#include "message.h"

/* Where an event's figures are. Its count of samples is column `count` divided by `period`. */
typedef struct event_columns {
    uint32_t weight;
    uint32_t count; /* PK_NONE if the profile does not tell */
    uint64_t period;
    uint64_t factor; /* turns a value into the event's unit */
} event_columns;

typedef PK_VECTOR(event_columns) column_list; /* by event */

/* With `has_cpu_alias`, the columns `samples` and `cpu` only repeat two others. */
void columns_add_events(const message *source, bool has_cpu_alias, column_list *events);

#endif
