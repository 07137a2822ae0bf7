/*
 * Compares what samples weigh with what their events counted. The kernel reports no loss for the
 * last, unfinished period of a thread, nor for the ticks that a timer skips.
 */
#ifndef PROFKIT_PERF_EVENT_COVERAGE_H
#define PROFKIT_PERF_EVENT_COVERAGE_H

#include "perf_event/attachment.h"

/* A zeroed one has seen nothing. */
typedef struct pk_coverage {
    PK_VECTOR(struct pk_sampled {
        uint64_t samples;
        uint64_t weight;
    })
    events;
    uint64_t ended_threads;
} pk_coverage;

/* Takes note of a record that goes to the host. */
void pk_coverage_add(pk_coverage *coverage, const pk_record *record);

/* Warns of each event of which much is in no sample. Call it at the end of a run without losses. */
void pk_coverage_warn(const pk_coverage *coverage, const pk_attachment *samples,
                      const pk_host *host);

#endif
