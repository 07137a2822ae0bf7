/* Makes the pk_report that one view gives of a set of stacks. */
#ifndef CORE_REPORT_REPORT_H
#define CORE_REPORT_REPORT_H

#include "report/state.h"

#include <profkit/processor.h>

/* The report borrows from all of its arguments. Deinit it after an error too. */
pk_error *report_build(struct report *report, const struct profile *profile,
                       const struct stack_set *stacks, const struct view *view);
void report_deinit(struct report *report);

/* Shows it to a processor, which may add to it. `flags` are enum pk_draft_flags. */
pk_error *report_process(struct report *report, uint32_t flags,
                         pk_error *(*call)(void *, const pk_draft *), void *self);

/* Gives it the notes that the profile has by now. */
void report_take_notes(struct report *report);

/* Turns the number of an event of the ordered stream into the report's. False if it is not shown.
 */
bool report_follow_event(const struct report *report, uint32_t *event);

/* Likewise for a sample's event, thread and stack. False if the view leaves the sample out. */
bool report_follow_sample(const struct report *report, pk_replayed_sample *sample,
                          bool *is_changed);

#endif
