/* Reads counters, and books each reading to its scope and event. This is inside the engine. */
#ifndef PROFKIT_PERF_EVENT_LEDGER_H
#define PROFKIT_PERF_EVENT_LEDGER_H

#include "perf_event/attachment.h"
#include "perf_event/tally.h"

#define PK_TIMES_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
/* The two read_formats that requests may have. One with attr.inherit_stat needs the second. */
#define PK_GROUP_FORMAT (PK_TIMES_FORMAT | PERF_FORMAT_GROUP)
#define PK_LEGACY_FORMAT (PK_TIMES_FORMAT | PERF_FORMAT_ID)

typedef struct pk_ledger {
    uint32_t scope; /* enum pk_count_scope */
    uint32_t first_event;
    /*
     * The kernel calls a thread's counter for one CPU enabled while the thread is on any CPU, so
     * its times would pass for multiplexing. This request, a dummy that comes last and never waits
     * for a counter, gives the time on that CPU. PK_NONE if it is not needed.
     */
    uint32_t stopwatch;
} pk_ledger;

/* What the thread `tid` counted through a handle, or through its copy of one. */
typedef struct pk_entry {
    uint32_t handle;
    int32_t pid;
    int32_t tid;
    pk_reading reading;
} pk_entry;

typedef PK_VECTOR(pk_entry) pk_entries;

/* Makes `entries` the present reading of each handle. A group's are from one moment. */
void pk_ledger_read(const pk_attachment *counters, pk_entries *entries);

void pk_ledger_book(const pk_ledger *ledger, const pk_attachment *counters,
                    const pk_entries *entries, pk_tallies *tallies);

#endif
