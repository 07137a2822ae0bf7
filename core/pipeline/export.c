#include "pipeline/export.h"

#include "pipeline/blame.h"
#include "pipeline/deferred.h"
#include "report/filter.h"
#include "support/log.h"

#include <sys/stat.h>

static bool writes_as_it_goes(const struct stage *stage)
{
    const pk_exporter *exporter = &stage->plugin->exporter;
    return exporter->flags & PK_EXPORTER_BINARY || exporter->source_records ||
           (exporter->records && !(exporter->flags & PK_EXPORTER_DEFINITIONS_ONLY));
}

static pk_error *check_shared_output(const struct plan *plan, const struct stage *stage)
{
    bool to_stdout = strcmp(stage->output, "-") == 0;
    for (const struct stage *other = plan->exporters.rows; other != stage; other++) {
        bool clash = to_stdout ? !strcmp(other->output, "-") &&
                                     (writes_as_it_goes(stage) || writes_as_it_goes(other))
                               : pk_same_file(stage->output, other->output);
        if (clash)
            return pk_fail("exporter %s writes to %s too; give each an output of its own",
                           other->plugin->about.name,
                           to_stdout ? "standard output" : stage->output);
    }
    return NULL;
}

static pk_error *check_inputs_are_spared(const struct plan *plan, const struct stage *stage)
{
    if (strcmp(stage->output, "-") == 0 || stage->plugin->exporter.flags & PK_EXPORTER_RECORDING)
        return NULL;
    PK_EACH (collector, &plan->collectors)
        PK_EACH_ROW (const char *, input, setting_list(&collector->settings, "inputs"))
            if (access(*input, F_OK) == 0 && pk_same_file(stage->output, *input))
                return pk_fail("'%s' is an input too, and would be lost; name another output",
                               stage->output);
    return NULL;
}

static pk_error *open_output(struct instance *exporter, bool dry_run)
{
    const struct stage *stage = exporter->stage;
    uint32_t flags = exporter->plugin->exporter.flags;
    pk_error *error;
    if ((error = check_shared_output(exporter->run->plan, stage)) ||
        (error = check_inputs_are_spared(exporter->run->plan, stage)) ||
        flags & PK_EXPORTER_OWN_FILES)
        return error;
    struct stat status;
    if (dry_run &&
        (!strcmp(stage->output, "-") || (stat(stage->output, &status) == 0 &&
                                         !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))))
        return NULL;
    struct output *output;
    if (!(error = output_open(stage->output, flags, &output)))
        pk_push(&exporter->outputs, output);
    return error;
}

pk_error *export_open_outputs(struct run *run, bool dry_run)
{
    PK_EACH (exporter, &run->exporters) {
        pk_error *error = open_output(*exporter, dry_run);
        if (error) {
            pk_error *placed = fail_at((*exporter)->stage->output_place, "exporter %s: %s",
                                       (*exporter)->plugin->about.name, error->message);
            pk_error_destroy(error);
            return placed;
        }
    }
    return NULL;
}

static pk_error *prepare_streams(struct run *run, const struct stage *stage)
{
    bool replays = stage->plugin->exporter.flags & PK_EXPORTER_REPLAY;
    run->has_direct_stream |= stage->stream == STREAM_DIRECT;
    run->sample_takers += stage->stream != STREAM_DEFINITIONS || replays;
    pk_error *error = replays && !run->replay.file ? pk_temporary_file(&run->replay.file) : NULL;
    if (!error && stage->stream == STREAM_DEFERRED && !run->deferred.file)
        error = pk_temporary_file(&run->deferred.file);
    return error;
}

pk_error *export_begin(struct run *run)
{
    PK_EACH (exporter, &run->exporters) {
        pk_error *(*begin)(void *) = (*exporter)->plugin->exporter.begin;
        pk_error *error = prepare_streams(run, (*exporter)->stage);
        if (error || (begin && (error = begin((*exporter)->self))))
            return blame(*exporter, error);
    }
    return NULL;
}

static void commit_outputs(struct instance *exporter)
{
    /* Say where a report went if the user did not. The other kinds sum up their own work. */
    const pk_exporter *calls = &exporter->plugin->exporter;
    bool is_unnamed = exporter->stage->output == calls->default_output &&
                      !(calls->flags & (PK_EXPORTER_RECORDING | PK_EXPORTER_OWN_FILES));
    pk_error *error = NULL;
    for (uint32_t i = 0; i < exporter->outputs.count && !error; i++) {
        struct output *output = exporter->outputs.rows[i];
        if (!(error = output_commit(output)) && output->file.destination)
            log_write(is_unnamed ? PK_LOG_HINT : PK_LOG_INFO, "wrote %s", output->shared.path);
    }
    check_call(exporter, error);
}

static pk_error *export_report(struct instance *exporter, const struct analysis *analysis)
{
    struct run *run = exporter->run;
    const pk_exporter *calls = &exporter->plugin->exporter;
    bool is_deferred = exporter->stage->stream == STREAM_DEFERRED;
    view_report_destroy(&exporter->report);
    if (calls->report || is_deferred) {
        pk_error *error = view_report_create(run, analysis, exporter->position, &exporter->report);
        log_end_progress();
        if (error)
            return error;
        struct report *report = &exporter->report->report;
        filters_warn_of_misses(report->view, &report->shared, &run->profile);
        report_take_notes(report);
        if ((is_deferred && !check_call(exporter, deferred_play(exporter, report))) ||
            (calls->report &&
             !check_call(exporter, calls->report(exporter->self, &report->shared))))
            return NULL;
    }
    commit_outputs(exporter);
    return NULL;
}

pk_error *export_save(struct run *run, char **path)
{
    pk_error *error = NULL;
    PK_EACH (row, &run->exporters) {
        struct instance *exporter = *row;
        pk_error *(*save)(void *, const pk_report *) = exporter->plugin->exporter.save;
        uint32_t kept = exporter->outputs.count;
        if (save && !exporter->failed && !error && !(error = analysis_snapshot(exporter)))
            error = save(exporter->self, &exporter->report->report.shared);
        while (exporter->outputs.count > kept) {
            struct output *output = exporter->outputs.rows[--exporter->outputs.count];
            if (!error && !(error = output_commit(output)) && !*path)
                *path = realpath(output->shared.path, NULL);
            output_destroy(output);
        }
    }
    return error || *path ? error
                          : pk_fail("this run has nothing to save until it ends; that takes "
                                    "`record --backtrack TIME`");
}

pk_error *export_reports(struct run *run, const struct analysis *analysis)
{
    pk_error *first = NULL;
    uint32_t common_notes = run->profile.notes.count;
    run->is_reporting = true;
    PK_EACH (exporter, &run->exporters) {
        pk_error *error = (*exporter)->failed ? NULL : export_report(*exporter, analysis);
        view_report_destroy(&(*exporter)->report);
        run->profile.notes.count = common_notes; /* what it had to say is not for the others */
        if (first && error && strcmp(first->message, error->message) != 0)
            log_write(PK_LOG_ERROR, "%s", error->message);
        if (first)
            pk_error_destroy(error);
        else
            first = error;
    }
    return first;
}
