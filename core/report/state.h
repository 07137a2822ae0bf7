/* What the files of this folder share while they fill in one view's pk_report. */
#ifndef CORE_REPORT_STATE_H
#define CORE_REPORT_STATE_H

#include "report/stack_set.h"
#include "report/view.h"

struct report {
    pk_report shared;
    const struct view *view;
    const struct profile *profile;
    const struct stack_set *stacks;
    pk_arena arena;
    pk_event *events;
    uint32_t ranking_event;
    /*
     * The weights of the threads that pass the filters. Those on code are applied to each item, so
     * that its inclusive weight has its callees' in it.
     */
    pk_array thread_weights;
    bool *event_passes;
    bool *thread_passes;
    bool *line_passes;
};

static inline void *report_allocate(struct report *report, size_t count, size_t size)
{
    return pk_arena_allocate(&report->arena, count * size);
}

static inline bool report_has_flag(const struct report *report, enum pk_view_flags flag)
{
    return report->view->shared.flags & flag;
}

#endif
