/*
 * A tracking ring wakes the drain at every record, so that a file is opened before it can vanish.
 * That costs the target an interrupt each time. The tracker of a target that maps code or starts
 * threads in a loop is therefore moved to a quiet ring until it has calmed down. The drain looks at
 * that ring every millisecond.
 */
#ifndef PLUGINS_COMMON_PERF_EVENT_QUIET_H
#define PLUGINS_COMMON_PERF_EVENT_QUIET_H

#include "perf_event/drain.h"

/* A zeroed one is ready. */
typedef struct pk_quieting {
    PK_TABLE(struct {
        uint64_t key; /* the id of a tracker */
        uint32_t records;
        const pk_handle *quiet; /* its handle, while it is on a quiet ring */
    })
    trackers;
    uint64_t counted_since;
} pk_quieting;

/* Counts what the drain has queued, and moves trackers as needed. */
void pk_quieting_update(pk_quieting *quieting, pk_drain *drain, const pk_attachment *tracker,
                        const pk_bytes *records);

#endif
