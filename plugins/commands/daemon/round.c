#include "daemon/round.h"

#include "support/log.h"
#include "live/signals.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* How long naming and writing may take before a round is taken to hang. */
#define ANALYSIS_LIMIT (600 * PK_SECOND)
enum {
    WAIT_STEP_MILLISECONDS = 1000
};

static char *output_name(const struct stage *stage, const char *stem, bool has_company)
{
    const pk_exporter *exporter = &stage->plugin->exporter;
    const char *given = pk_base_name(stage->output);
    if (stage->output != exporter->default_output && strcmp(given, "-") != 0)
        return pk_format("%s-%s", stem, given);
    if (exporter->flags & PK_EXPORTER_OWN_FILES)
        return pk_strdup(given);
    return pk_format("%s%s%s%s", stem, has_company ? "-" : "",
                     has_company ? stage->plugin->about.name : "",
                     exporter->suffix ? exporter->suffix : "");
}

static void redirect_outputs(struct plan *plan, const char *workspace, const char *stem)
{
    PK_EACH (stage, &plan->exporters) {
        PK_AUTO_FREE char *name = output_name(stage, stem, plan->exporters.count > 1);
        PK_AUTO_FREE char *path = pk_format("%s/%s", workspace, name);
        stage->output = pk_arena_text(&plan->arena, path, strlen(path));
    }
}

static int work(const struct round_plan *round, const struct spool *spool, const char *stem,
                bool dry_run)
{
    PK_AUTO_FREE char *workspace = spool_workspace(spool, stem);
    if (mkdir(workspace, S_IRWXU) != 0)
        return exit_status_of(pk_fail_errno(errno, "cannot write in '%s'", spool->path));
    PK_AUTO(plan_deinit) struct plan plan;
    pk_error *error = plan_build(&plan, round->document, round->loader);
    if (error)
        return exit_status_of(error);
    redirect_outputs(&plan, workspace, stem);
    if (dry_run)
        return exit_status_of(run_check(&plan));

    struct run_options options = *round->options;
    options.ignore_command_status = true;
    /* Notices would repeat in every round, and the profile keeps them. */
    uint32_t level = log_level();
    log_set_level(level > PK_LOG_HINT ? level : PK_LOG_WARNING);
    int status = run_plan(&plan, &options);
    log_set_level(level);
    return status ? status : exit_status_of(spool_publish(spool, stem));
}

static int await(pid_t child, uint64_t limit)
{
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + limit;
    bool told_to_stop = false;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (signals_stop_requests() && !told_to_stop)
            told_to_stop = kill(child, SIGTERM) == 0;
        if (pk_now(CLOCK_MONOTONIC) > deadline || signals_stop_requests() > 1)
            kill(child, SIGKILL);
        signals_wait(WAIT_STEP_MILLISECONDS);
    }
    if (WIFSIGNALED(status))
        return exit_status_of(
            pk_fail("the round's process ended: %s", strsignal(WTERMSIG(status))));
    return WEXITSTATUS(status);
}

static int in_child(const struct round_plan *plan, const struct spool *spool, bool dry_run)
{
    PK_AUTO_FREE char *stem = spool_new_stem();
    PK_AUTO_FREE char *workspace = spool_workspace(spool, stem);
    pid_t child = fork();
    if (child < 0)
        return exit_status_of(pk_fail_errno(errno, "cannot start a round"));
    if (child == 0) {
        /* If the daemon is killed, the round finishes its profile, and lets a new daemon in. */
        close(spool->lock);
        signals_after_fork();
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        exit(work(plan, spool, stem, dry_run));
    }
    int status = await(child, plan->duration + ANALYSIS_LIMIT);
    remove_tree(workspace);
    return status;
}

int round_check(const struct round_plan *plan, const struct spool *spool)
{
    return in_child(plan, spool, true);
}

int round_run(const struct round_plan *plan, const struct spool *spool)
{
    return in_child(plan, spool, false);
}
