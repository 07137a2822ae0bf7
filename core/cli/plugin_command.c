#include "cli/plugin_command.h"

#include "cli/compose.h"
#include "cli/dispatch.h"
#include "cli/editing.h"
#include "cli/flags.h"
#include "cli/pipelines.h"
#include "live/launch.h"
#include "live/signals.h"
#include "support/log.h"

#include <signal.h>

static sigset_t inherited_mask;

struct command_host {
    pk_host host;
    pk_invocation shared;
    const struct invocation *invocation;
};

/* A pipeline as it was read, with the plugins as they were then. */
struct loaded {
    pk_pipeline shared; /* first, likewise */
    struct loader loader;
    struct invocation invocation;
    struct plan plan;
};

static const pk_value *pipeline_target(const pk_pipeline *pipeline, const char *key,
                                       const char **place)
{
    const struct settings *settings = &((const struct loaded *)pipeline)->plan.target.settings;
    if (place)
        *place = setting_place(settings, key);
    return setting(settings, key);
}

static int32_t pipeline_run(pk_pipeline *pipeline, pk_array settings, pk_array paths,
                            uint32_t flags)
{
    struct loaded *loaded = (struct loaded *)pipeline;
    signals_after_fork();
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    PK_AUTO(plan_deinit) struct plan plan = {0};
    pk_error *error = NULL;
    for (uint32_t i = 0; i < settings.count && !error; i++)
        error = edit_assign(&loaded->invocation, pk_array_text(settings, i));
    if (error || (error = plan_build(&plan, &loaded->invocation.document, &loaded->loader)))
        return exit_status_of(error);
    for (uint32_t i = 0; i < PK_MIN(paths.count, plan.exporters.count); i++)
        plan.exporters.rows[i].output = pk_array_text(paths, i);
    if (flags & PK_RUN_CHECK)
        return exit_status_of(run_check(&plan));

    uint32_t level = log_level();
    log_set_level(flags & PK_RUN_QUIET && level <= PK_LOG_HINT ? PK_LOG_WARNING : level);
    int status = run_plan(&plan, true);
    log_set_level(level);
    return status;
}

static void pipeline_destroy(pk_pipeline *pipeline)
{
    struct loaded *loaded = (struct loaded *)pipeline;
    plan_deinit(&loaded->plan);
    invocation_deinit(&loaded->invocation);
    loader_deinit(&loaded->loader);
    free(loaded);
}

static const struct command_host *host_of(const pk_invocation *shared)
{
    return (const void *)((const char *)shared - offsetof(struct command_host, shared));
}

static pk_error *load(const pk_invocation *shared, pk_pipeline **result)
{
    const struct command_host *host = host_of(shared);
    struct loaded *loaded = PK_NEW(struct loaded);
    struct plan *plan = &loaded->plan;
    loader_init(&loaded->loader);
    pk_error *error = invocation_parse(&loaded->invocation, host->invocation->command,
                                       &loaded->loader, host->invocation->words);
    if (error || (error = plan_build(plan, &loaded->invocation.document, &loaded->loader)) ||
        (error = run_check_target(plan))) {
        pipeline_destroy(&loaded->shared);
        return error;
    }
    pk_pipeline_output *outputs =
        pk_arena_allocate(&plan->arena, plan->exporters.count * sizeof *outputs);
    PK_EACH (stage, &plan->exporters) {
        const pk_exporter *exporter = &stage->plugin->exporter;
        outputs[stage - plan->exporters.rows] =
            (pk_pipeline_output){stage->plugin->about.name, stage->output, exporter->suffix,
                                 exporter->flags, stage->output_place == stage->settings.place};
    }
    loaded->shared = (pk_pipeline){sizeof(pk_pipeline),
                                   0,
                                   {outputs, plan->exporters.count, sizeof *outputs},
                                   pipeline_target,
                                   pipeline_run,
                                   pipeline_destroy};
    *result = &loaded->shared;
    return NULL;
}

static void restore(void)
{
    launch_restore();
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

static void host_log(const pk_host *host, uint32_t level, const char *message)
{
    (void)host;
    log_write(level, "%s", message);
}

static const pk_value *host_option(const pk_host *host, const char *name)
{
    return setting(&((const struct invocation *)host->owner)->settings, name);
}

static int32_t run_words(pk_array words)
{
    signals_after_fork();
    signals_set_mode(SIGNALS_ABORT);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    PK_AUTO_FREE char **copy = pk_allocate(words.count + 1, sizeof *copy);
    for (uint32_t i = 0; i < words.count; i++)
        copy[i] = (char *)pk_array_text(words, i);
    return dispatch(copy);
}

static struct command_host host_for(char **words)
{
    uint32_t count = 0;
    while (words[count])
        count++;
    sigprocmask(SIG_BLOCK, NULL, &inherited_mask);
    return (struct command_host){
        .host = {sizeof(pk_host), PK_ABI, PROFKIT_VERSION, .log = host_log},
        .shared = {sizeof(pk_invocation), .restore = restore,
                   .words = {words, count, sizeof *words}, .run = run_words},
    };
}

int plugin_command_translate(const struct plugin *plugin, char **words)
{
    if (!plugin || !plugin->command.translate)
        return PK_COMMAND_DECLINED;
    struct command_host host = host_for(words);
    int status = plugin->command.translate(&host.host, &host.shared);
    return status == PK_COMMAND_DECLINED && !plugin->command.execute ? EXIT_USAGE : status;
}

static uint32_t flag_kind(const pk_invocation *shared, const char *spelling)
{
    const struct flag *flag = flags_find(host_of(shared)->invocation, spelling);
    return !flag ? PK_FLAG_UNKNOWN : flag_takes_value(flag) ? PK_FLAG_WITH_VALUE : PK_FLAG_SWITCH;
}

int plugin_command_offer_to_perf(const struct invocation *invocation, char **words)
{
    const struct plugin *perf = NULL;
    pk_error_destroy(loader_find(invocation->loader, PK_COMMAND, "perf", &perf));
    if (!perf || !perf->command.translate)
        return PK_COMMAND_DECLINED;
    struct command_host host = host_for(words);
    host.invocation = invocation;
    host.shared.flag_kind = flag_kind;
    return perf->command.translate(&host.host, &host.shared);
}

static int execute(struct invocation *invocation)
{
    const struct plugin *plugin = invocation->command->plugin;
    struct command_host host = host_for(invocation->words);
    host.invocation = invocation;
    host.host.option = host_option;
    host.host.owner = invocation;
    host.shared.path = invocation->arguments.rows[0];
    host.shared.load = load;
    void *self = &host.host;
    pk_error *error = plugin->about.create ? plugin->about.create(&host.host, &self) : NULL;
    if (error)
        return exit_status_of(error);
    error = plugin->command.execute(self, &host.shared);
    int status = !error ? EXIT_OK : error->kind == PK_ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
    (error && *error->message ? log_error : pk_error_destroy)(error);
    if (plugin->about.create && plugin->about.destroy)
        plugin->about.destroy(self);
    return status;
}

static pk_error *compose(struct invocation *invocation)
{
    const char *exporter = invocation->command->plugin->command.default_exporter;
    pk_error *error = compose_from_file(invocation, exporter ? exporter : "text");
    compose_target(invocation);
    return error;
}

struct command plugin_command(const struct plugin *plugin)
{
    return (struct command){
        .name = plugin->about.name,
        .usage = plugin->command.usage ? plugin->command.usage : "PIPELINE",
        .summary = plugin->about.summary,
        .example = plugin->command.example ? plugin->command.example : "",
        .least_arguments = 1,
        .most_arguments = 1,
        .launches = true,
        .options = plugin->about.options,
        .compose = compose,
        .execute = execute,
        .plugin = plugin,
    };
}
