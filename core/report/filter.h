/* What passes a view's filters. */
#ifndef CORE_REPORT_FILTER_H
#define CORE_REPORT_FILTER_H

#include "report/view.h"

bool filters_take_thread(const struct filters *filters, const pk_thread *thread);

/* Whether there is any filter on modules, functions, addresses or source lines. */
bool filters_restrict_code(const struct filters *filters);

bool filters_take_code(const struct filters *filters, const pk_report *report,
                       const pk_frame *frame, const pk_line *line);

bool filters_take_branch_source(const struct filters *filters, const pk_report *report,
                                const pk_frame *frame);

#endif
