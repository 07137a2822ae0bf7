#include "grouping.h"

const char *grouping_dso(const struct report *report, uint32_t module)
{
    const pk_module *found = pk_report_module(&report->shared, module);
    /* Two builds lie in different folders. */
    return report->shared.comparisons.count ? found->name : found->identity.path;
}

static uint32_t context_of(struct grouping *grouping, const struct report *report,
                           const pk_thread *thread)
{
    struct context context = {.key = {
                                  .comm = report_has_key(report, PK_KEY_COMM) ? thread->comm : NULL,
                                  .pid = report_has_key(report, PK_KEY_PID) ? thread->pid : -1,
                                  .tid = report_has_key(report, PK_KEY_TID) ? thread->tid : -1,
                                  .cpu = report_has_key(report, PK_KEY_CPU) ? thread->cpu : -1,
                              }};
    if (report_has_key(report, PK_KEY_LABELS))
        context.key.labels = thread->labels;
    if (report_has_key(report, PK_KEY_TIME))
        context.key.time = thread->time;
    return pk_table_intern(&grouping->contexts, &context.key, NULL);
}

static uint32_t place_of(struct grouping *grouping, const struct report *report,
                         const pk_frame *frame, const pk_line *line)
{
    const pk_function *function = pk_report_function(&report->shared, line->function);
    struct place wanted = {0};
    if (report_has_key(report, PK_KEY_DSO))
        wanted.key.dso = grouping_dso(report, frame->module);
    if (report_has_key(report, PK_KEY_FUNC)) {
        wanted.key.func = function->name;
        wanted.key.address = report_has_flag(report, PK_VIEW_BOUNDS) ? function->start : 0;
    }
    if (report_has_key(report, PK_KEY_ADDR))
        wanted.key.address = frame->address;
    if (report_has_key(report, PK_KEY_SRCLINE) && line->file) {
        wanted.key.file = line->file;
        wanted.key.line = line->line;
    }

    bool added;
    uint32_t index = pk_table_intern(&grouping->places, &wanted.key, &added);
    if (added || !(function->flags & PK_FUNCTION_INLINED))
        grouping->places.rows[index].function = wanted.key.func ? line->function : PK_NONE;
    grouping->places.rows[index].has_address |=
        pk_report_module(&report->shared, frame->module)->identity.kind != PK_MODULE_SYMBOLIC;
    return index;
}

void grouping_init(struct grouping *grouping, const struct report *report)
{
    const pk_report *shared = &report->shared;
    *grouping = (struct grouping){
        .context_of_thread = pk_allocate(shared->threads.count, sizeof(uint32_t)),
        .chain_of_frame = pk_allocate(shared->frames.count + 1, sizeof(uint32_t)),
    };
    for (uint32_t i = 0; i < shared->threads.count; i++)
        grouping->context_of_thread[i] = context_of(grouping, report, pk_report_thread(shared, i));
    for (uint32_t i = 0; i < shared->frames.count; i++) {
        const pk_frame *frame = pk_report_frame(shared, i);
        for (uint32_t depth = 0; depth < frame->line_count; depth++)
            pk_push(&grouping->chains,
                    report->line_passes[frame->first_line + depth]
                        ? place_of(grouping, report, frame, pk_frame_line(shared, frame, depth))
                        : PK_NONE);
        grouping->chain_of_frame[i + 1] = grouping->chains.count;
    }
    pk_table_seal(&grouping->places);
}

void grouping_deinit(struct grouping *grouping)
{
    pk_table_clear(&grouping->contexts);
    pk_table_clear(&grouping->places);
    pk_table_clear(&grouping->origins);
    free(grouping->context_of_thread);
    pk_vector_clear(&grouping->chains);
    free(grouping->chain_of_frame);
}
