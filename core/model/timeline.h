/* The state of the current source as its timed records go by: its processes, and its time. */
#ifndef CORE_MODEL_TIMELINE_H
#define CORE_MODEL_TIMELINE_H

#include "model/tasks.h"

struct timeline {
    struct profile *profile;
    const struct selection *selection;
    struct tasks tasks;
    struct stacks stacks;
    bool has_begun; /* its first span has */
    bool observing;
    uint64_t last_time;    /* of a sample, a switch or the start of a span */
    uint64_t window_begin; /* what the filter on time lets through, on the source's clock */
    uint64_t window_end;
};

void timeline_init(struct timeline *timeline, struct profile *profile,
                   const struct selection *selection);
void timeline_deinit(struct timeline *timeline);

void timeline_begin_source(struct timeline *timeline);

/* Any timed record but a raw sample or an edge. Fills in its [host] fields. */
void timeline_apply(struct timeline *timeline, pk_record *record);

/* Brings the source's duration up to this time, if it is being observed. */
void timeline_count_time(struct timeline *timeline, uint64_t time);

/*
 * Moves `*thread` to its row for the step that holds `time`, and returns the end of that step.
 * Unless a view sorts by time, all time is one step.
 */
uint64_t timeline_step(struct timeline *timeline, uint64_t time, uint32_t *thread);

static inline bool timeline_in_window(const struct timeline *timeline, uint64_t time)
{
    return time >= timeline->window_begin && time <= timeline->window_end;
}

#endif
