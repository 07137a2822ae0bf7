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

bool settle_call(struct instance *instance, pk_error *error)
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
    bool any_left = false;
    PK_EACH (exporter, &run->exporters)
        any_left |= !(*exporter)->failed;
    run->stop_requested |= !any_left;
    return false;
}
