#include "pipeline/analysis.h"

#include "pipeline/blame.h"
#include "support/mapped_files.h"

static void name_frames(struct run *run, struct names *names, bool skips_lines)
{
    PK_AUTO_VECTOR PK_VECTOR(struct namer) namers = {0};
    PK_EACH (symbolizer, &run->symbolizers) {
        const struct plugin *plugin = (*symbolizer)->plugin;
        if (plugin->symbolizer.symbolize && !(*symbolizer)->failed)
            pk_push(&namers, (struct namer){plugin->about.name, (*symbolizer)->self,
                                            plugin->symbolizer.symbolize});
    }
    const struct plan *plan = run->plan;
    uint32_t flags = (plan->selection.detail.lines && !skips_lines ? PK_LOOKUP_LINES : 0) |
                     (plan->has_live_view || plan->report.shared.annotate ? PK_LOOKUP_AGAIN : 0);
    struct naming naming = {PK_ARRAY_OF(&namers), flags, plan->is_diff};
    names_update(names, &run->profile, &naming);
    if (mapped_files_shrank())
        profile_log(&run->profile, PK_LOG_WARNING,
                    "a binary was truncated while it was being read, so some stacks or names may "
                    "be missing");
}

/* Moves `*stacks` on to a rewritten set, if this scope has processors or `always` is set. */
static pk_error *process(struct run *run, uint32_t scope, bool always, struct rewrite *rewrite,
                         const struct stack_set **stacks)
{
    PK_AUTO_VECTOR PK_VECTOR(struct stack_processor) processors = {0};
    PK_EACH (processor, &run->processors) {
        const struct plugin *plugin = (*processor)->plugin;
        if (plugin->processor.stack && (*processor)->stage->scope == scope)
            pk_push(&processors, (struct stack_processor){plugin->about.name, (*processor)->self,
                                                          plugin->processor.stack});
    }
    if (!processors.count && !always)
        return NULL;
    rewrite->profile = &run->profile;
    rewrite->processors = PK_ARRAY_OF(&processors);
    const struct stack_set *origin = *stacks;
    *stacks = &rewrite->set;
    return rewrite_stacks(rewrite, origin);
}

pk_error *analysis_update(struct run *run, struct analysis *analysis)
{
    tree_flush_weights(&run->profile.tree);
    name_frames(run, &analysis->names, analysis->skips_lines);
    rewrite_deinit(&analysis->processed);
    profile_stacks_deinit(&analysis->collected);
    profile_stacks_init(&analysis->collected, &run->profile, &run->plan->selection,
                        &analysis->names);
    analysis->stacks = &analysis->collected.set;
    analysis->processed = (struct rewrite){.detail = run->plan->selection.detail};
    return process(run, ALL_VIEWS, false, &analysis->processed, &analysis->stacks);
}

void analysis_deinit(struct analysis *analysis)
{
    rewrite_deinit(&analysis->processed);
    profile_stacks_deinit(&analysis->collected);
    names_deinit(&analysis->names);
    tree_deinit(&analysis->taken);
}

pk_error *view_report_create(struct run *run, const struct analysis *analysis, uint32_t scope,
                             struct view_report **result)
{
    const struct stage *stage = scope == PIPELINE_VIEW ? NULL : &run->plan->exporters.rows[scope];
    const struct view *view = stage ? &stage->view : &run->plan->report;
    struct view_report *report = *result = PK_NEW(struct view_report);
    /* Detail that other views needed is taken out, unless this one has seen indexes into it. */
    const struct detail *kept = &run->plan->selection.detail;
    bool has_excess = kept->ids != view->detail.ids || kept->cpus != view->detail.cpus ||
                      kept->times != view->detail.times || kept->wakers != view->detail.wakers ||
                      kept->edges != view->detail.edges;
    report->processed.detail = view->detail;
    report->processed.detail.lines = view->show_inlined;
    bool is_direct = stage && stage->stream == STREAM_DIRECT;
    bool is_native =
        view->exporter_flags & PK_EXPORTER_NATIVE || setting_integer(&view->settings, "native");
    if (run->profile.has_runtime_frames && !is_direct &&
        !(view->exporter_flags & PK_EXPORTER_ALL_FRAMES))
        report->processed.left_out = is_native ? PK_FRAME_RUNTIME : PK_FRAME_REPLACED;
    const struct stack_set *stacks = analysis->stacks;
    pk_error *error = process(run, scope, (has_excess || report->processed.left_out) && !is_direct,
                              &report->processed, &stacks);
    if (error || (error = report_build(&report->report, &run->profile, stacks, view)))
        return error;
    PK_EACH (row, &run->processors) {
        struct instance *processor = *row;
        const pk_processor *calls = &processor->plugin->processor;
        processor->report = report;
        uint32_t flags = run->is_reporting ? 0 : PK_DRAFT_SNAPSHOT, own = processor->stage->scope;
        if (calls->report && (own == scope || own == ALL_VIEWS))
            error = report_process(&report->report, flags, calls->report, processor->self);
        processor->report = NULL;
        if (error)
            return calls->flags & PK_PROCESSOR_DEFAULT ? error : blame(processor, error);
    }
    if (!report->report.shared.items.stride && !(view->exporter_flags & PK_EXPORTER_NO_ITEMS))
        return pk_fail("no processor makes the items of a report; install profkit again");
    return NULL;
}

void view_report_destroy(struct view_report **report)
{
    if (*report) {
        report_deinit(&(*report)->report);
        rewrite_deinit(&(*report)->processed);
    }
    free(PK_TAKE(*report));
}

/* A processor that looks at samples may still refer to their stacks, and then those must stay. */
static void forget_samples(struct run *run, struct tree *taken)
{
    bool keeps_nodes = false;
    PK_EACH (processor, &run->processors)
        keeps_nodes |= (*processor)->wants_samples;
    PK_EACH (task, &run->timeline.tasks.threads)
        recent_stack_clear(&task->recent, &run->profile.tree);
    tree_hand_over(&run->profile.tree, taken, keeps_nodes);
}

pk_error *analysis_snapshot(struct instance *exporter)
{
    struct run *run = exporter->run;
    view_report_destroy(&exporter->report);
    /* Its names are its own, since code that has none yet may have one by the end. */
    struct analysis *analysis = exporter->snapshots =
        exporter->snapshots ?: PK_NEW(struct analysis);
    bool is_live_view = analysis->skips_lines =
        run->plan->has_live_view && exporter->plugin->exporter.flags & PK_EXPORTER_SCREEN;
    if (run->profile.sources.count)
        timeline_count_time(&run->timeline, run->timeline.last_time);
    uint32_t notes = run->profile.notes.count;
    pk_error *error = analysis_update(run, analysis);
    if (!error &&
        !(error = view_report_create(run, analysis, exporter->position, &exporter->report)))
        report_take_notes(&exporter->report->report);
    run->profile.notes.count = notes;
    if (is_live_view)
        forget_samples(run, &analysis->taken);
    return error;
}
