/* Makes the pk_report that one view gives of a profile. */
#ifndef CORE_REPORT_REPORT_H
#define CORE_REPORT_REPORT_H

#include "report/names.h"
#include "report/view.h"

/* What the files of this folder share while they fill in `shared`. */
struct report {
    pk_report shared;
    const struct view *view;
    const struct profile *profile;
    const struct names *names;
    pk_arena arena;
    pk_event *events;
    uint32_t ranking_event;
    /*
     * The weights of the threads that pass the filters. Those on code are applied to each item, so
     * that its inclusive weight has its callees' in it.
     */
    pk_array thread_weights;
    bool *line_passes; /* by line */
    PK_VECTOR(pk_item) items;
    PK_VECTOR(pk_call) calls;
};

/* The report borrows from all of its arguments. Deinit it after an error too. */
pk_error *report_build(struct report *report, const struct profile *profile,
                       const struct names *names, const struct view *view, bool want_items);
void report_deinit(struct report *report);

static inline void *report_allocate(struct report *report, size_t count, size_t size)
{
    return pk_arena_allocate(&report->arena, count * size);
}

static inline bool report_has_flag(const struct report *report, enum pk_view_flags flag)
{
    return report->view->shared.flags & flag;
}

/* The weight that an item is ranked by. */
static inline uint64_t report_weight(const struct report *report, const pk_cell *cell)
{
    return report_has_flag(report, PK_VIEW_CHILDREN) ? cell->inclusive : cell->self;
}

#endif
