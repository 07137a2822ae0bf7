/* Reads counters, and sums the readings by event and by thread, process or CPU. */
#ifndef PROFKIT_PERF_EVENT_AGGREGATE_H
#define PROFKIT_PERF_EVENT_AGGREGATE_H

#include "perf_event/attachment.h"
#include "perf_event/counts.h"

#define PK_TIMES_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
/* The two read_formats that requests may have. One with attr.inherit_stat needs the second. */
#define PK_GROUP_FORMAT (PK_TIMES_FORMAT | PERF_FORMAT_GROUP)
#define PK_SINGLE_FORMAT (PK_TIMES_FORMAT | PERF_FORMAT_ID)

typedef struct pk_aggregation {
    uint32_t scope; /* enum pk_count_scope */
    uint32_t first_event;
    /*
     * For an event on one thread and one CPU, time_enabled includes the thread's time on other
     * CPUs, which would look like multiplexing. The time_running of a dummy event is used in its
     * place. This is the index of that dummy, the last request; or PK_NONE if it is not needed.
     */
    uint32_t cpu_timer;
} pk_aggregation;

/* What the thread `tid` counted through a handle, or through an inherited copy of it. */
typedef struct pk_thread_reading {
    uint32_t handle;
    int32_t pid;
    int32_t tid;
    pk_reading reading;
} pk_thread_reading;

typedef PK_VECTOR(pk_thread_reading) pk_thread_readings;

/* Makes `entries` the present reading of each handle. A group is read in one call. */
pk_error *pk_read_counters(const pk_attachment *counters, pk_thread_readings *entries);

void pk_aggregate(const pk_aggregation *aggregation, const pk_attachment *counters,
                  const pk_thread_readings *entries, pk_count_sums *sums);

#endif
