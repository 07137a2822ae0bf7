/*
 * Decides how each event is opened here, adds the requests to an attachment, and defines the events
 * for the host.
 */
#ifndef PROFKIT_PERF_EVENT_PLAN_H
#define PROFKIT_PERF_EVENT_PLAN_H

#include "perf_event/attachment.h"
#include "perf_event/counter.h"
#include "perf_event/sampler.h"

pk_error *pk_plan_sampling(pk_attachment *attachment, const pk_events *events,
                           const pk_sampling *sampling);

pk_error *pk_plan_counting(pk_attachment *attachment, const pk_events *events,
                           const pk_counting *counting, uint32_t first_event, uint64_t read_format);

/* Events that come in bursts keep their default periods, whatever frequency the others get. */
void pk_give_bursts_periods(pk_events *events);

/* An event that tells of threads' names, forks and exits, with the time of each. */
struct perf_event_attr pk_tracker_attr(int32_t clock);

/* Whether it needs one of a PMU's counters, which events may have to take in turns. */
static inline bool pk_is_hardware(const struct perf_event_attr *attr)
{
    return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
           attr->type != PERF_TYPE_BREAKPOINT;
}

static inline bool pk_is_clock(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

static inline bool pk_counts_switches(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static inline bool pk_scope_has_pids(uint32_t scope)
{
    return scope == PK_PER_THREAD || scope == PK_PER_PROCESS;
}

/* Whether the threads and processes that the target starts are measured with it. */
static inline bool pk_target_inherits(const pk_target *target, bool no_inherit)
{
    return pk_target_is_threads(target) && !target->tids.count && !no_inherit;
}

#endif
