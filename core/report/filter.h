/* What passes a view's filters on threads and on code. */
#ifndef CORE_REPORT_FILTER_H
#define CORE_REPORT_FILTER_H

#include "report/view.h"

bool filters_take_thread(const struct view *view, const pk_thread *thread);

bool filters_take_code(const struct view *view, const pk_report *report, const pk_frame *frame,
                       const pk_line *line);

bool filters_take_branch_source(const struct view *view, const pk_report *report,
                                const pk_frame *frame);

/* Warns of each name or number in a filter that matches nothing, which is mostly a typing error. */
void filters_warn_of_misses(const struct view *view, const pk_report *report,
                            struct profile *profile);

#endif
