#include "pipeline/blame.h"

#include "support/log.h"

pk_error *blame(const struct instance *instance, pk_error *error)
{
    if (!error)
        return NULL;
    const pk_plugin *about = &instance->plugin->about;
    const char *kind = plugin_kind_name(about->kind);
    if (error->kind != PK_ERROR_USAGE)
        return pk_error_wrap(error, "%s %s", kind, about->name);
    return pk_error_wrap(error, "%s: %s %s",
                         setting_place(&instance->stage->settings, error->option), kind,
                         about->name);
}

/* No sample goes on unprocessed. A recording that cannot be made again is ended in good order. */
static void stop_processing(struct run *run, const struct instance *processor)
{
    run->processing_failed = true;
    PK_EACH (exporter, &run->exporters)
        (*exporter)->failed |= !run->plan->is_live || (*exporter)->stage->stream != STREAM_DIRECT ||
                               !((*exporter)->plugin->exporter.flags & PK_EXPORTER_RECORDING);
    if (run->plan->is_live)
        profile_log(&run->profile, PK_LOG_WARNING, "the run ends early, where processor %s failed",
                    processor->plugin->about.name);
}

bool check_call(struct instance *instance, pk_error *error)
{
    for (uint32_t i = 0; i < instance->outputs.count && !error; i++)
        error = output_check(instance->outputs.rows[i]);
    if (!error)
        return true;
    struct run *run = instance->run;
    instance->failed = true;
    error = blame(instance, error);
    if (instance->plugin->about.kind == PK_SYMBOLIZER) {
        profile_log(&run->profile, PK_LOG_WARNING, "going on without %s", error->message);
        pk_error_destroy(error);
        return false;
    }
    log_error(error);
    run->has_failed = true;
    bool is_processor = instance->plugin->about.kind == PK_PROCESSOR;
    if (is_processor)
        stop_processing(run, instance);
    bool any_left = false;
    PK_EACH (exporter, &run->exporters)
        any_left |= !(*exporter)->failed;
    run->stop_requested |= !any_left || is_processor;
    return false;
}
