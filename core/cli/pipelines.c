/* The commands that take a pipeline file: run and check. */
#include "cli/pipelines.h"

#include "cli/compose.h"
#include "cli/editing.h"
#include "config/yaml_file.h"
#include "support/log.h"

static bool may_observe(struct invocation *invocation)
{
    const struct node *collectors = node_find(invocation->document.root, "collectors");
    EACH_CHILD (entry, collectors) {
        const struct plugin *plugin;
        pk_error *error = plan_entry_plugin(invocation->loader, PK_COLLECTOR, entry, &plugin);
        pk_error_destroy(error);
        if (error || plugin->collector.flags & PK_COLLECTOR_LIVE)
            return true;
    }
    return !collectors;
}

pk_error *compose_from_file(struct invocation *invocation, const char *default_exporter)
{
    if (!invocation->known || !invocation->arguments.count || invocation_wants_help(invocation))
        return NULL;
    pk_error *error = yaml_read_file(&invocation->document, invocation->arguments.rows[0]);
    if (!error)
        edit_complete_exporters(invocation, default_exporter);
    return error;
}

static pk_error *compose(struct invocation *invocation)
{
    pk_error *error = compose_from_file(invocation, "text");
    if (error)
        return error;
    /* Both sections have pids and labels. Without a target, those flags are the report's. */
    if (may_observe(invocation))
        compose_target(invocation);
    compose_report(invocation);
    compose_target(invocation);
    return NULL;
}

const struct command RUN_COMMAND = {
    .name = "run",
    .usage = "PIPELINE [-- COMMAND...]",
    .summary = "Run a pipeline file",
    .example = "profkit run configs/cpu.yaml -- ./server --port 8080",
    .least_arguments = 1,
    .most_arguments = 1,
    .launches = true,
    .compose = compose,
};

static int check(struct invocation *invocation)
{
    PK_AUTO(plan_deinit) struct plan plan;
    pk_error *error = plan_build(&plan, &invocation->document, invocation->loader);
    if (error || (error = run_check(&plan)))
        return exit_status_of(error);
    PK_AUTO_VECTOR pk_scratch scratch = {0};
    printf("%s: ok\n", pk_text_printable(invocation->arguments.rows[0], &scratch));
    if (plan.is_live && !target_is_given(&plan.target))
        log_write(PK_LOG_HINT, "it has no target, so give it one when you run it");
    return EXIT_OK;
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .usage = "PIPELINE",
    .summary = "Check a pipeline file, its plugins and its outputs, and run nothing",
    .example = "profkit check configs/cpu.yaml",
    .least_arguments = 1,
    .most_arguments = 1,
    .launches = true,
    .compose = compose,
    .execute = check,
};
