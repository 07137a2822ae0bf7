#include "round.h"

#include "base/status.h"
#include "base/system.h"
#include "base/text.h"
#include "files.h"
#include "schedule.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

struct order {
    const struct spool *spool;
    const struct round_plan *plan;
    const char *stem;
    bool is_check;
};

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

static int work(const void *context, struct job_result *result)
{
    (void)result;
    const struct order *order = context;
    const struct spool *spool = order->spool;
    const char *stem = order->stem;
    /* It is meant for the daemon, even if it is sent to the whole group. */
    signal(SIGHUP, SIG_IGN);
    PK_AUTO_FREE char *workspace = spool_workspace(spool, stem);
    if (mkdir(workspace, S_IRWXU) != 0)
        return pk_log_failure(spool->host,
                              pk_fail_errno(errno, "cannot write in '%s'", spool->path));
    pk_pipeline *pipeline = order->plan->pipeline;
    PK_AUTO(pk_arena_clear) pk_arena arena = {0};
    PK_AUTO_VECTOR pk_texts paths = {0};
    PK_EACH_ROW (pk_pipeline_output, output, pipeline->outputs) {
        PK_AUTO_FREE char *name = output_name(output, stem, pipeline->outputs.count > 1);
        PK_AUTO_FREE char *path = pk_format("%s/%s", workspace, name);
        pk_push(&paths, pk_arena_text(&arena, path, strlen(path)));
    }
    PK_AUTO_FREE char *duration = pk_format("target.duration=%" PRIu64 "ns", order->plan->duration);
    /* Notices would repeat in every round, and the profile keeps them. */
    int status = pipeline->run(pipeline, (pk_array){&duration, 1, sizeof duration},
                               PK_ARRAY_OF(&paths), order->is_check ? PK_RUN_CHECK : PK_RUN_QUIET);
    return status || order->is_check ? status
                                     : pk_log_failure(spool->host, spool_commit(spool, stem));
}

pk_error *round_start(struct round *round, const struct spool *spool, const struct round_plan *plan,
                      bool is_check)
{
    free(round->stem);
    uint64_t expected = is_check ? 0 : plan->length;
    *round = (struct round){.stem = spool_new_stem(), .is_check = is_check, .limit = plan->limit};
    round->due = time_after(pk_now(CLOCK_MONOTONIC), expected);
    round->deadline = time_after(round->due, plan->limit);
    PK_AUTO_FREE char *workspace = spool_workspace(spool, round->stem);
    struct order order = {spool, plan, round->stem, is_check};
    return job_start(&round->job, &(struct job_plan){work, &order, spool->lock, workspace, true});
}

void round_stop(struct round *round, uint64_t grace)
{
    if (grace)
        job_ask_to_finish(&round->job);
    uint64_t deadline = time_after(pk_now(CLOCK_MONOTONIC), grace);
    round->was_stopped |= deadline < round->deadline;
    round->deadline = PK_MIN(round->deadline, deadline);
}

static pk_error *explain(const struct round *round, const struct job_result *result)
{
    if (result->exec_error)
        return pk_fail_errno(result->exec_error, "cannot start a round");
    if (result->was_ended && round->was_stopped)
        return round->is_check ? NULL
                               : pk_fail("the round had not finished when the daemon had to stop");
    if (result->was_ended)
        return pk_fail(
            "%s took more than %s%s, and was ended; if no plugin hangs, raise --round-limit",
            round->is_check ? "checking the pipeline" : "the round",
            pk_duration((double)round->limit).text, round->is_check ? "" : " beyond its duration");
    if (WIFSIGNALED(result->status))
        return pk_fail("the round's process ended: %s", strsignal(WTERMSIG(result->status)));
    if (!result->returned)
        return pk_fail("the round's process exited half way, with status %d",
                       WEXITSTATUS(result->status));
    return NULL;
}

enum round_state round_poll(struct round *round, const struct spool *spool)
{
    struct job_result result;
    if (!job_reap(&round->job, &result)) {
        if (pk_now(CLOCK_MONOTONIC) >= round->deadline) {
            round->deadline = UINT64_MAX;
            job_end(&round->job);
        }
        return ROUND_RUNNING;
    }
    PK_AUTO_FREE char *workspace = spool_workspace(spool, round->stem);
    remove_tree(workspace);
    pk_log_failure(spool->host, explain(round, &result));
    if (spool_is_committed(spool, round->stem))
        return ROUND_SUCCEEDED;
    if (result.was_ended || !result.returned || WIFSIGNALED(result.status))
        return ROUND_DIED;
    if (result.status)
        return WEXITSTATUS(result.status) == PK_STATUS_MISTAKE ? ROUND_MISTAKEN : ROUND_FAILED;
    return round->is_check ? ROUND_SUCCEEDED : ROUND_FAILED;
}
