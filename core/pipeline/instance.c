#include "pipeline/instance.h"

#include "base/sized.h"
#include "model/modules.h"
#include "pipeline/analysis.h"
#include "pipeline/blame.h"
#include "pipeline/intake.h"
#include "pipeline/processing.h"
#include "pipeline/replay.h"
#include "support/log.h"

/* Beyond the versions that the host gives its own mappings. */
#define COLLECTOR_VERSIONS (UINT64_C(1) << 39)

static struct instance *owner_of(const pk_host *host)
{
    return host->owner;
}

/* A collector may call while its earlier records are still being applied to the profile. */
static struct profile *profile_of(const pk_host *host)
{
    struct instance *instance = owner_of(host);
    if (instance->is_open)
        conveyor_drain(&instance->run->conveyor);
    return &instance->run->profile;
}

static void host_log(const pk_host *host, uint32_t level, const char *message)
{
    struct instance *instance = owner_of(host);
    if (level >= PK_LOG_INFO)
        log_write(level, "%s: %s", instance->plugin->about.name, message);
    else
        profile_log(profile_of(host), level, "%s", message);
}

static void host_progress(const pk_host *host, const char *activity, uint64_t done, uint64_t total)
{
    (void)host;
    log_progress(activity, done, total);
}

static const pk_value *host_option(const pk_host *host, const char *name)
{
    return setting(&owner_of(host)->stage->settings, name);
}

static const pk_module *host_module(const pk_host *host, uint32_t id)
{
    const struct profile *profile = profile_of(host);
    return id < profile->modules.count ? modules_get(profile, id) : NULL;
}

static void host_explain(const pk_host *host, uint32_t module, const char *text)
{
    if (host_module(host, module))
        modules_explain(profile_of(host), module, text);
}

static pk_array host_offers(const pk_host *host, const char *name)
{
    pk_arena *arena = &profile_of(host)->arena;
    PK_AUTO_VECTOR plugin_list plugins = {0};
    loader_offers(owner_of(host)->run->plan->loader, name, true, &plugins);
    pk_offer *offers = pk_arena_allocate(arena, plugins.count * sizeof *offers);
    for (uint32_t i = 0; i < plugins.count; i++) {
        const struct plugin *plugin = plugins.rows[i];
        offers[i] = (pk_offer){plugin->about.name, plugin_extension(plugin, name),
                               plugin->about.priority, plugin->bundled};
    }
    return (pk_array){offers, plugins.count, sizeof *offers};
}

static pk_error *host_emit(const pk_host *host, pk_array batch)
{
    struct instance *instance = owner_of(host);
    if (instance->is_in_record_call)
        return processing_emit(instance, batch);
    if (!instance->is_open)
        return pk_fail("only a collector that is open may emit, or a processor in its record call");
    return intake_emit(instance, batch);
}

static pk_error *host_advance(const pk_host *host, uint64_t time)
{
    struct instance *instance = owner_of(host);
    if (!instance->is_open)
        return pk_fail("only a collector may advance, from its open call to its finish call");
    intake_advance(instance, time);
    return NULL;
}

static const pk_output *host_output(const pk_host *host)
{
    const struct instance *instance = owner_of(host);
    bool has_stream =
        instance->outputs.count && !(instance->plugin->exporter.flags & PK_EXPORTER_OWN_FILES);
    return has_stream ? &instance->outputs.rows[0]->shared : &instance->own_files;
}

static pk_error *host_open_output(const pk_host *host, const char *path, const pk_output **result)
{
    struct instance *instance = owner_of(host);
    if (instance->plugin->about.kind != PK_EXPORTER)
        return pk_fail("only an exporter may open outputs");
    struct output *output;
    pk_error *error = pk_make_folders(path, ACCESSPERMS);
    if (error || (error = output_open(path, instance->plugin->exporter.flags, &output)))
        return error;
    *result = &(*pk_push(&instance->outputs, output))->shared;
    return NULL;
}

static void host_request_stop(const pk_host *host, const char *reason)
{
    struct run *run = owner_of(host)->run;
    if (reason && !run->stop_requested && run->plan->is_live)
        profile_log(&run->profile, PK_LOG_NOTICE, "stopped early: %s", reason);
    run->stop_requested = true;
}

static pk_error *host_replay(const pk_host *host, pk_error *(*take)(void *, pk_array),
                             void *context)
{
    struct instance *asker = owner_of(host);
    if (!asker->run->is_reporting || !asker->report ||
        !(asker->plugin->exporter.flags & PK_EXPORTER_REPLAY || asker->replays))
        return pk_fail("a replay is for the report call of an exporter with PK_EXPORTER_REPLAY");
    return replay_samples(asker->run, &asker->report->report, take, context);
}

static pk_error *host_snapshot(const pk_host *host, const pk_report **report)
{
    struct instance *exporter = owner_of(host);
    if (!exporter->plugin->exporter.records || exporter->run->is_reporting)
        return pk_fail("a snapshot is for the records call of an exporter, while the run goes on");
    pk_error *error = analysis_snapshot(exporter);
    *report = error ? NULL : &exporter->report->report.shared;
    return error;
}

static const pk_event *host_event(const pk_host *host, uint32_t number)
{
    const struct profile *profile = profile_of(host);
    bool is_known =
        number < profile->events.count || number - DERIVED_EVENT < profile->derived_events.count;
    return is_known ? profile_event(profile, number) : NULL;
}

static uint32_t host_define_event(const pk_host *host, const pk_event_record *event)
{
    struct instance *processor = owner_of(host);
    return processor->is_in_record_call ? processing_define_event(processor->run, event) : PK_NONE;
}

static pk_error *host_add_label(const pk_host *host, pk_sample *sample, const char *key,
                                const char *value)
{
    if (!owner_of(host)->is_in_record_call)
        return pk_fail("only a processor may add a label, in its record call");
    return processing_add_label(owner_of(host)->run, sample, (pk_label){key, value});
}

static pk_error *host_extension(const pk_host *host, const char *plugin_name, const char *name,
                                const void **table)
{
    const struct plugin *plugin;
    pk_error *error =
        loader_find(owner_of(host)->run->plan->loader, PK_COLLECTOR, plugin_name, &plugin);
    if (!error && !(*table = plugin_extension(plugin, name)))
        return pk_fail("collector %s does not offer %s", plugin_name, name);
    return error;
}

static pk_array host_runtimes(const pk_host *host)
{
    PK_AUTO_VECTOR plugin_list plugins = {0};
    loader_list(owner_of(host)->run->plan->loader, PK_RUNTIME, &plugins);
    pk_offer *offers = pk_arena_allocate(&profile_of(host)->arena, plugins.count * sizeof *offers);
    for (uint32_t i = 0; i < plugins.count; i++) {
        const struct plugin *plugin = plugins.rows[i];
        offers[i] = (pk_offer){plugin->about.name, &plugin->runtime, 0, plugin->bundled};
    }
    return (pk_array){offers, plugins.count, sizeof *offers};
}

static uint32_t host_module_id(const pk_host *host, const pk_module_identity *identity, int32_t pid)
{
    return modules_intern(profile_of(host), identity, pid);
}

static void host_unwind(const pk_host *host, const pk_unwind_request *theirs,
                        pk_unwind_result *result)
{
    const struct unwinding *unwinding = &owner_of(host)->run->unwinding;
    pk_unwind_request request;
    PK_COPY_SIZED(&request, theirs);
    request.arch = profile_source(profile_of(host))->arch;
    request.mappings_version += COLLECTOR_VERSIONS;
    *result = (pk_unwind_result){sizeof *result, .truncation = PK_TRUNCATED_NO_UNWINDER};
    if (unwinding->unwinder.unwind)
        unwinding->unwinder.unwind(unwinding->unwinder_self, &request, result);
}

static pk_symbolizer_instance host_symbolizer(const pk_host *host, uint32_t index)
{
    PK_EACH (row, &owner_of(host)->run->symbolizers)
        if (!(*row)->failed && index-- == 0)
            return (pk_symbolizer_instance){&(*row)->plugin->symbolizer, (*row)->self};
    return (pk_symbolizer_instance){0};
}

static void host_request_output(const pk_host *host)
{
    owner_of(host)->run->output_requested = true;
}

static void host_want_samples(const pk_host *host, uint32_t wanted)
{
    struct instance *processor = owner_of(host);
    processor->run->sample_takers += (wanted != 0) - processor->wants_samples;
    processor->wants_samples = wanted;
    if ((processor->replays |= wanted == PK_SAMPLES_REPLAYED) && !processor->run->replay.file)
        check_call(processor, pk_temporary_file(&processor->run->replay.file));
}

pk_error *instance_create(struct run *run, const struct stage *stage, instance_list *list)
{
    PK_AUTO_FREE struct instance *instance = PK_NEW(struct instance);
    *instance = (struct instance){
        .host =
            {
                .size = sizeof(pk_host),
                .abi = PK_ABI,
                .version = PROFKIT_VERSION,
                .wants = run->wants,
                .symbol_dirs = setting_list(&run->plan->report.settings, "symbol-dir"),
                .log = host_log,
                .progress = host_progress,
                .option = host_option,
                .module = host_module,
                .explain = host_explain,
                .offers = host_offers,
                .emit = host_emit,
                .advance = host_advance,
                .output = host_output,
                .open_output = host_open_output,
                .request_stop = host_request_stop,
                .replay = host_replay,
                .snapshot = host_snapshot,
                .event = host_event,
                .define_event = host_define_event,
                .add_label = host_add_label,
                .want_samples = host_want_samples,
                .extension = host_extension,
                .runtimes = host_runtimes,
                .module_id = host_module_id,
                .unwind = host_unwind,
                .symbolizer = host_symbolizer,
                .request_output = host_request_output,
                .selection = &run->plan->selection.sources,
                .owner = instance,
            },
        .run = run,
        .stage = stage,
        .plugin = stage->plugin,
        .self = &instance->host,
        .position = list->count,
        .own_files = {.size = sizeof(pk_output), .path = stage->output},
    };
    const pk_processor *processor = &stage->plugin->processor;
    if (processor->record && !(processor->flags & PK_PROCESSOR_ASKS_FOR_SAMPLES))
        host_want_samples(&instance->host, true);
    const pk_plugin *about = &stage->plugin->about;
    pk_error *error = about->create ? about->create(&instance->host, &instance->self) : NULL;
    if (error)
        return blame(instance, error);
    pk_push(list, PK_TAKE(instance));
    return NULL;
}

void instance_destroy(struct instance *instance)
{
    const pk_plugin *about = &instance->plugin->about;
    if (about->create && about->destroy)
        about->destroy(instance->self);
    PK_EACH (output, &instance->outputs)
        output_destroy(*output);
    pk_vector_clear(&instance->outputs);
    pk_vector_clear(&instance->events);
    pk_vector_clear(&instance->frames);
    view_report_destroy(&instance->report);
    if (instance->snapshots)
        analysis_deinit(instance->snapshots);
    free(instance->snapshots);
    free(instance);
}
