/* Finds the events that the user asked for among those of a run. */
#ifndef PROFKIT_FDATA_EVENTS_H
#define PROFKIT_FDATA_EVENTS_H

#include "base/vector.h"

#include <profkit/host.h>
#include <profkit/report.h>

typedef struct chosen_event {
    const char *label; /* as the user spelt it: part of a file's name */
    uint32_t index;
} chosen_event;

typedef PK_VECTOR(chosen_event) chosen_events;

/* Chooses at least one event, each with samples. It warns of those that it has to leave out. */
pk_error *choose_events(const pk_host *host, const pk_report *report, pk_array names,
                        chosen_events *chosen);

#endif
