#include "run/run.h"

#include "base/sized.h"
#include "live/session.h"
#include "live/signals.h"
#include "model/modules.h"
#include "pipeline/blame.h"
#include "pipeline/export.h"
#include "pipeline/instance.h"
#include "pipeline/intake.h"
#include "support/log.h"

int exit_status_of(pk_error *error)
{
    if (!error)
        return EXIT_OK;
    int status = error->kind == PK_ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
    log_error(error);
    return status;
}

static pk_error *create_instances(struct run *run, const stage_list *stages, instance_list *list)
{
    PK_EACH (stage, stages) {
        pk_error *error = instance_create(run, stage, list);
        if (error && !stage->is_default)
            return error;
        if (error)
            profile_log(&run->profile, PK_LOG_WARNING, "going on without %s", error->message);
        pk_error_destroy(error);
    }
    return NULL;
}

static void take_extensions(struct run *run)
{
    struct unwinding *unwinding = &run->unwinding;
    PK_EACH (symbolizer, &run->symbolizers) {
        const struct plugin *plugin = (*symbolizer)->plugin;
        const pk_listener *listener = plugin_extension(plugin, PK_LISTENER);
        const pk_unwinder *unwinder = plugin_extension(plugin, PK_UNWINDER);
        const pk_code_epochs *epochs = plugin_extension(plugin, PK_CODE_EPOCHS);
        if (listener)
            PK_COPY_SIZED(&(*symbolizer)->listener, listener);
        if (unwinder && !unwinding->unwinder.unwind) {
            PK_COPY_SIZED(&unwinding->unwinder, unwinder);
            unwinding->unwinder_self = (*symbolizer)->self;
        }
        if (epochs && !unwinding->epochs.epoch) {
            PK_COPY_SIZED(&unwinding->epochs, epochs);
            unwinding->epochs_self = (*symbolizer)->self;
        }
    }
}

static pk_error *prepare(struct run *run, const struct plan *plan, bool dry_run)
{
    run->plan = plan;
    intake_init(run);
    run->wants = plan->selection.detail.edges ? PK_WANTS_BRANCHES : 0;
    PK_EACH (stage, &plan->exporters) {
        const pk_exporter *exporter = &stage->plugin->exporter;
        run->wants |= exporter->flags & PK_EXPORTER_ORIGINS ? PK_WANTS_ORIGINS : 0;
        if (exporter->flags & PK_EXPORTER_LABELS || view_has_key(&stage->view, PK_KEY_LABELS) ||
            stage->view.filters[FILTER_LABELS].count)
            run->wants |= PK_WANTS_LABELS;
    }
    run->sample_takers = plan->selection.edge_stacks;
    pk_error *error;
    if ((error = create_instances(run, &plan->collectors, &run->collectors)) ||
        (error = create_instances(run, &plan->symbolizers, &run->symbolizers)) ||
        (error = create_instances(run, &plan->processors, &run->processors)) ||
        (error = create_instances(run, &plan->exporters, &run->exporters)))
        return error;
    take_extensions(run);
    timeline_init(&run->timeline, &run->profile, &plan->selection);
    return export_open_outputs(run, dry_run);
}

static void destroy_run(struct run **pointer)
{
    struct run *run = *pointer;
    instance_list *lists[] = {&run->collectors, &run->symbolizers, &run->processors,
                              &run->exporters};
    for (size_t i = 0; i < PK_COUNT_OF(lists); i++) {
        PK_EACH (instance, lists[i])
            instance_destroy(*instance);
        pk_vector_clear(lists[i]);
    }
    pk_fclose_at_exit_(&run->replay.file);
    pk_fclose_at_exit_(&run->deferred.file);
    timeline_deinit(&run->timeline);
    pk_labels_clear(&run->queued_labels);
    pk_vector_clear(&run->uses);
    order_deinit(&run->order);
    pk_vector_clear(&run->stream.addresses);
    modules_clear(&run->profile);
    profile_deinit(&run->profile);
    free(run);
}

pk_error *run_check(const struct plan *plan)
{
    PK_AUTO(destroy_run) struct run *run = PK_NEW(struct run);
    return prepare(run, plan, true);
}

pk_error *run_try_plugin(struct loader *loader, const struct plugin *plugin)
{
    PK_AUTO(plan_deinit) struct plan plan = {.loader = loader};
    struct stage stage = {.plugin = plugin, .output = "-"};
    PK_AUTO(destroy_run) struct run *run = PK_NEW(struct run);
    run->plan = &plan;
    pk_error *error =
        settings_init(&stage.settings, plugin->about.options, plugin->path, &plan.arena);
    return error ? error : create_instances(run, &(stage_list){&stage, 1, 1}, &run->exporters);
}

static pk_error *read_to_end(struct instance *collector)
{
    const pk_collector *calls = &collector->plugin->collector;
    struct run *run = collector->run;
    collector->is_open = true;
    pk_error *error = calls->open ? calls->open(collector->self, NULL) : NULL;
    bool opened = !error;
    for (uint32_t finished = false;
         !error && !finished && !(run->has_failed && run->stop_requested);)
        error = calls->read(collector->self, &finished);
    pk_error *finish_error = opened && calls->finish ? calls->finish(collector->self) : NULL;
    collector->is_open = false;
    intake_end_source(run);
    if (error)
        pk_error_destroy(finish_error);
    return blame(collector, error ? error : finish_error);
}

static pk_error *collect(struct run *run, struct control *control)
{
    PK_EACH (collector, &run->collectors) {
        bool is_live = (*collector)->plugin->collector.flags & PK_COLLECTOR_LIVE;
        pk_error *error = is_live ? NULL : read_to_end(*collector);
        if (error)
            return error;
    }
    if (!run->plan->is_live) {
        run->has_collected = true;
        return NULL;
    }
    signals_set_mode(SIGNALS_NOTE);
    pk_error *error = session_collect(run, control);
    signals_set_mode(SIGNALS_FINISH);
    return error;
}

static int check_growth(struct run *run, const struct analysis *analysis)
{
    const struct settings *settings = &run->plan->report.settings;
    if (!setting_given(settings, "fail-above"))
        return EXIT_OK;
    PK_AUTO(view_report_destroy) struct view_report *view = NULL;
    pk_error *error = view_report_create(run, analysis, PIPELINE_VIEW, &view);
    const struct report *report = &view->report;
    PK_EACH (processor, &run->processors) {
        const pk_diff_gate *gate = plugin_extension((*processor)->plugin, PK_DIFF_GATE);
        if (gate && !error &&
            !(error = gate->check_inputs(&report->shared, report->ranking_event)) &&
            exit_status_of(gate->check_growth(&report->shared, report->ranking_event,
                                              setting(settings, "fail-above")->real)))
            return (int)setting_integer(settings, "fail-status");
    }
    return exit_status_of(error);
}

static pk_error *check_sources(const struct run *run)
{
    const struct selection *selection = &run->plan->selection;
    bool any_taken = !run->profile.sources.count;
    PK_EACH (source, &run->profile.sources) {
        any_taken |= !source->left_out;
        if ((selection_has_window(selection) || selection->detail.times) && !source->left_out &&
            source_property(source, "untimed"))
            return pk_fail("%s has only sums, and no times; report on it without %s",
                           source->name ? source->name : "an input",
                           selection->detail.times ? "the key time" : "--time");
    }
    return any_taken ? NULL : pk_fail("no recording has those labels or was begun in that time");
}

static int analyse(struct run *run)
{
    struct profile *profile = &run->profile;
    pk_error *error = check_sources(run);
    if (error)
        return exit_status_of(error);
    profile->note_flags = PK_NOTE_OF_ANALYSIS;
    tasks_clear(&run->timeline.tasks);
    tree_seal(&profile->tree);
    PK_AUTO(analysis_deinit) struct analysis analysis = {.skips_lines = run->plan->has_live_view};
    if ((error = analysis_update(run, &analysis)))
        return exit_status_of(error);
    if (setting_integer(&run->plan->report.settings, "explain-symbols"))
        names_explain(&analysis.names, profile);
    if (profile->tree.weights.count && !analysis.collected.set.weights.count)
        profile_log(profile, PK_LOG_WARNING,
                    "time: that range has no samples; the recording lasts %s",
                    pk_duration((double)profile_source(profile)->duration).text);
    if (analysis.stacks->per_run)
        profile_log(profile, PK_LOG_NOTICE,
                    "the sides have %u and %u runs, so each weight is the mean of a side's runs",
                    analysis.stacks->runs[PK_SIDE_BEFORE], analysis.stacks->runs[PK_SIDE_AFTER]);
    error = export_reports(run, &analysis);
    return error || run->processing_failed ? exit_status_of(error) : check_growth(run, &analysis);
}

pk_error *run_check_target(const struct plan *plan)
{
    if (plan->is_live && !target_is_given(&plan->target))
        return pk_fail_usage(NULL, "nothing to observe: give a command after --, or a target such "
                                   "as -p PID, --name NAME or -a");
    if (!plan->is_live && target_is_given(&plan->target))
        return fail_at(plan->target.settings.place,
                       "no collector here observes a target; remove the target, or "
                       "add a live collector");
    return NULL;
}

static pk_error *begin(struct run *run, const struct plan *plan, struct control *control)
{
    const struct settings *target = &plan->target.settings;
    pk_error *error = run_check_target(plan);
    if (!error)
        error = prepare(run, plan, false);
    if (!error && plan->is_live && setting_text(target, "control"))
        error = pk_error_wrap(control_open(control, setting_text(target, "control")), "%s",
                              setting_place(target, "control"));
    return error ? error : export_begin(run);
}

int run_plan(const struct plan *plan, bool ignore_command_status)
{
    PK_AUTO(destroy_run) struct run *run = PK_NEW(struct run);
    struct control control = CONTROL_NONE;
    pk_error *error = begin(run, plan, &control);
    int status = exit_status_of(error ? error : collect(run, &control));
    control_close(&control);
    if (run->has_collected) {
        int later = analyse(run);
        status = status ? status : later;
    }
    log_end_progress();
    if (!status && run->has_failed)
        status = EXIT_FAILED;
    control_answer(&control, status ? "error" : "ok",
                   status ? "the run failed; its standard error says why" : "stopped");

    if (ignore_command_status)
        return status;
    if (run->has_launched && (!status || !run->has_collected))
        return run->command_status;
    return status == EXIT_FAILED && plan->target.command.count ? EXIT_FAILED_WITH_COMMAND : status;
}
