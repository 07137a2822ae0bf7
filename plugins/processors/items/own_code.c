#include "own_code.h"

void own_code_mark(struct report *report, ownership *rules)
{
    pk_report *shared = &report->shared;
    PK_AUTO_FREE bool *is_own = pk_allocate(shared->functions.count, sizeof *is_own);
    PK_AUTO_FREE bool *has_file = pk_allocate(shared->functions.count, sizeof *has_file);
    PK_AUTO_FREE bool *is_judged = pk_allocate(shared->functions.count, sizeof *is_judged);
    /* A function is judged by its first line that has a file, if any has. */
    PK_EACH_ROW (pk_frame, frame, shared->frames) {
        for (uint32_t depth = 0; depth < frame->line_count; depth++) {
            const pk_line *line = pk_frame_line(shared, frame, depth);
            const pk_function *function = pk_report_function(shared, line->function);
            if (is_judged[line->function] && (has_file[line->function] || !line->file))
                continue;
            pk_stack_entry entry = {function->name, line->file,
                                    .module = pk_report_module(shared, frame->module),
                                    .function_flags = function->flags, .frame_flags = frame->flags};
            is_own[line->function] = ownership_is_own(rules, &entry);
            is_judged[line->function] = true;
            has_file[line->function] = line->file;
        }
    }
    if (!memchr(is_own, true, shared->functions.count))
        return;
    shared->functions = report_keep(report, shared->functions); /* other views share the table */
    for (uint32_t i = 0; i < shared->functions.count; i++)
        ((pk_function *)pk_report_function(shared, i))->flags |= is_own[i] ? PK_FUNCTION_OWN : 0;
}
