#include "pipeline/run.h"

#include "pipeline/blame.h"
#include "pipeline/export.h"
#include "pipeline/instance.h"
#include "pipeline/intake.h"
#include "pipeline/live.h"
#include "report/diff.h"
#include "support/log.h"
#include "support/signals.h"
#include "support/sized.h"

/* Fewer truncated stacks than this are counted in the report, but not worth a message. */
#define NOTEWORTHY_TRUNCATION 0.005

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
        struct instance *instance;
        pk_error *error = instance_create(run, stage, &instance);
        if (error && !stage->is_default)
            return error;
        if (error)
            profile_log(&run->profile, PK_LOG_WARNING, "going on without %s", error->message);
        else
            pk_push(list, instance);
        pk_error_destroy(error);
    }
    return NULL;
}

static struct stack_makers take_extensions(struct run *run)
{
    struct stack_makers makers = {0};
    PK_EACH (symbolizer, &run->symbolizers) {
        const struct plugin *plugin = (*symbolizer)->plugin;
        const pk_listener *listener = plugin_extension(plugin, PK_LISTENER);
        const pk_unwinder *unwinder = plugin_extension(plugin, PK_UNWINDER);
        const pk_code_epochs *epochs = plugin_extension(plugin, PK_CODE_EPOCHS);
        if (listener)
            COPY_SIZED(&(*symbolizer)->listener, listener);
        if (unwinder && !makers.unwinder.unwind) {
            COPY_SIZED(&makers.unwinder, unwinder);
            makers.unwinder_self = (*symbolizer)->self;
        }
        if (epochs && !makers.epochs.epoch) {
            COPY_SIZED(&makers.epochs, epochs);
            makers.epochs_self = (*symbolizer)->self;
        }
    }
    return makers;
}

static pk_error *prepare(struct run *run, const struct plan *plan, bool dry_run)
{
    run->plan = plan;
    intake_init(run);
    run->wants = plan->selection.keep_edges ? PK_WANTS_BRANCHES : 0;
    PK_EACH (stage, &plan->exporters) {
        const pk_exporter *exporter = &stage->plugin->exporter;
        run->wants |= exporter->flags & PK_EXPORTER_ORIGINS ? PK_WANTS_ORIGINS : 0;
    }
    pk_error *error;
    if ((error = create_instances(run, &plan->collectors, &run->collectors)) ||
        (error = create_instances(run, &plan->symbolizers, &run->symbolizers)) ||
        (error = create_instances(run, &plan->exporters, &run->exporters)))
        return error;
    struct stack_makers makers = take_extensions(run);
    timeline_init(&run->timeline, &run->profile, &plan->selection, &makers);
    return export_open_outputs(run, dry_run);
}

static void destroy_run(struct run **pointer)
{
    struct run *run = *pointer;
    instance_list *lists[] = {&run->collectors, &run->symbolizers, &run->exporters};
    for (size_t i = 0; i < PK_COUNT_OF(lists); i++) {
        PK_EACH (instance, lists[i])
            instance_destroy(*instance);
        pk_vector_clear(lists[i]);
    }
    timeline_deinit(&run->timeline);
    order_deinit(&run->order);
    pk_vector_clear(&run->stream.addresses);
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
    pk_error *error = live_collect(run, control);
    signals_set_mode(SIGNALS_FINISH);
    return error;
}

static void note_losses(struct profile *profile, const pk_event *event,
                        const struct run_options *options)
{
    const char *const *advice = options->truncation_advice;
    if (event->lost)
        profile_log(profile, PK_LOG_WARNING, "%s: %s of %s samples were lost (%.1f%%); %s",
                    event->name, pk_grouped(event->lost).text,
                    pk_grouped(event->lost + event->samples).text,
                    100.0 * (double)event->lost / (double)(event->lost + event->samples),
                    options->loss_advice);
    for (uint32_t reason = 1; reason < PK_TRUNCATION_REASONS; reason++) {
        uint64_t count = event->truncated_by[reason];
        if (count && (double)count >= NOTEWORTHY_TRUNCATION * (double)event->samples)
            profile_log(profile, PK_LOG_WARNING, "%s: %s of %s stacks are truncated%s%s",
                        event->name, pk_grouped(count).text, pk_grouped(event->samples).text,
                        advice[reason] ? ": " : "", advice[reason] ? advice[reason] : "");
    }
}

static void name_frames(struct run *run, struct names *names)
{
    PK_AUTO_VECTOR PK_VECTOR(struct namer) namers = {0};
    PK_EACH (symbolizer, &run->symbolizers) {
        const struct plugin *plugin = (*symbolizer)->plugin;
        if (plugin->symbolizer.symbolize && !(*symbolizer)->failed)
            pk_push(&namers, (struct namer){plugin->about.name, (*symbolizer)->self,
                                            plugin->symbolizer.symbolize});
    }
    struct naming naming = {PK_ARRAY_OF(&namers), export_needs_lines(run), run->plan->is_diff};
    names_build(names, &run->profile, &naming);
    if (signals_saw_file_shrink())
        profile_log(&run->profile, PK_LOG_WARNING,
                    "a binary was truncated while it was being read, so some stacks or names may "
                    "be missing");
    if (setting_integer(&run->plan->report.settings, "explain-symbols"))
        names_explain(names, &run->profile);
}

static pk_error *check_growth(const struct run *run, const struct names *names)
{
    const pk_value *limit = setting(&run->plan->report.settings, "fail-above");
    if (!limit->given)
        return NULL;
    PK_AUTO(report_deinit) struct report report;
    pk_error *error = report_build(&report, &run->profile, names, &run->plan->report, true);
    return error ? error : diff_check_growth(&report, limit->real);
}

static pk_error *analyse(struct run *run, const struct run_options *options)
{
    struct profile *profile = &run->profile;
    bool any_taken = !profile->sources.count;
    PK_EACH (source, &profile->sources)
        any_taken |= !source->left_out;
    if (!any_taken)
        return pk_fail("no recording has those labels or was begun in that time");

    profile->note_flags = PK_NOTE_OF_ANALYSIS;
    tree_seal(&profile->tree);
    offcpu_finish(&run->timeline.offcpu);
    /* A pipeline without symbolizers, such as a dump's, has no use for stacks. */
    if (run->symbolizers.count)
        PK_EACH (event, &profile->events)
            note_losses(profile, event, options);
    PK_AUTO(names_deinit) struct names names = {0};
    name_frames(run, &names);
    pk_error *error = export_reports(run, &names);
    return error ? error : check_growth(run, &names);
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

int run_plan(const struct plan *plan, const struct run_options *options)
{
    PK_AUTO(destroy_run) struct run *run = PK_NEW(struct run);
    struct control control = CONTROL_NONE;
    pk_error *error = begin(run, plan, &control);
    int status = exit_status_of(error ? error : collect(run, &control));
    control_close(&control);
    if (run->has_collected) {
        int later = exit_status_of(analyse(run, options));
        status = status ? status : later;
    }
    log_end_progress();
    if (!status && run->has_failed)
        status = EXIT_FAILED;
    control_answer(&control, status ? "error" : "ok",
                   status ? "the run failed; its standard error says why" : "stopped");

    if (options->ignore_command_status)
        return status;
    if (run->has_launched && (!status || !run->has_collected))
        return run->command_status;
    return status == EXIT_FAILED && plan->target.command.count ? EXIT_FAILED_WITH_COMMAND : status;
}
