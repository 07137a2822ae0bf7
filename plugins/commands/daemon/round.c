#include "round.h"

#include "base/system.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* How long naming and writing may take before a round is taken to hang. */
#define ANALYSIS_LIMIT (600 * PK_SECOND)

static char *output_name(const pk_pipeline_output *output, const char *stem, bool has_company)
{
    const char *given = pk_base_name(output->path);
    if (!output->is_default && strcmp(given, "-") != 0)
        return pk_format("%s-%s", stem, given);
    if (output->flags & PK_EXPORTER_OWN_FILES)
        return pk_strdup(given);
    return pk_format("%s%s%s%s", stem, has_company ? "-" : "", has_company ? output->exporter : "",
                     output->suffix ? output->suffix : "");
}

static int work(const struct spool *spool, const struct round_plan *plan, const char *stem,
                bool dry_run)
{
    PK_AUTO_FREE char *workspace = spool_workspace(spool, stem);
    if (mkdir(workspace, S_IRWXU) != 0)
        return log_failure(spool->host, pk_fail_errno(errno, "cannot write in '%s'", spool->path));
    pk_pipeline *pipeline = plan->pipeline;
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts paths = {0};
    PK_EACH_ROW (pk_pipeline_output, output, pipeline->outputs) {
        PK_AUTO_FREE char *name = output_name(output, stem, pipeline->outputs.count > 1);
        PK_AUTO_FREE char *path = pk_format("%s/%s", workspace, name);
        pk_push(&paths, pk_arena_text(&arena, path, strlen(path)));
    }
    PK_AUTO_FREE char *duration = pk_format("target.duration=%" PRIu64 "ns", plan->duration);
    /* Notices would repeat in every round, and the profile keeps them. */
    int status = pipeline->run(pipeline, (pk_array){&duration, 1, sizeof duration},
                               PK_ARRAY_OF(&paths), dry_run ? PK_RUN_CHECK : PK_RUN_QUIET);
    return status || dry_run ? status : log_failure(spool->host, spool_publish(spool, stem));
}

static int await(struct daemon *daemon, pid_t child, uint64_t limit)
{
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + limit;
    bool told_to_stop = false;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (daemon->signals.stop_requests && !told_to_stop)
            told_to_stop = kill(child, SIGTERM) == 0;
        if (pk_now(CLOCK_MONOTONIC) > deadline || daemon->signals.stop_requests > 1)
            kill(child, SIGKILL);
        signals_wait_until(&daemon->signals, pk_now(CLOCK_MONOTONIC) + PK_SECOND);
    }
    if (WIFSIGNALED(status))
        return log_failure(daemon->host,
                           pk_fail("the round's process ended: %s", strsignal(WTERMSIG(status))));
    return WEXITSTATUS(status);
}

static int in_child(struct daemon *daemon, const struct round_plan *plan, bool dry_run)
{
    const struct spool *spool = &daemon->spool;
    PK_AUTO_FREE char *stem = spool_new_stem();
    PK_AUTO_FREE char *workspace = spool_workspace(spool, stem);
    pid_t child = fork();
    if (child < 0)
        return log_failure(daemon->host, pk_fail_errno(errno, "cannot start a round"));
    if (child == 0) {
        /* If the daemon is killed, the round finishes its profile, and lets a new daemon in. */
        close(spool->lock);
        signal(SIGHUP, SIG_IGN);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        exit(work(spool, plan, stem, dry_run));
    }
    int status = await(daemon, child, plan->duration + ANALYSIS_LIMIT);
    remove_tree(workspace);
    return status;
}

int round_check(struct daemon *daemon, const struct round_plan *plan)
{
    return in_child(daemon, plan, true);
}

int round_run(struct daemon *daemon, const struct round_plan *plan)
{
    return in_child(daemon, plan, false);
}
