#include "perfprofd.h"

#include "base/status.h"
#include "base/system.h"
#include "base/text.h"
#include "files.h"
#include "job.h"
#include "perfprofd_lists.h"
#include "schedule.h"
#include "signals.h"
#include "spool.h"

#include <inttypes.h>
#include <sys/mman.h>

#define FLAG "--perfprofd-conf"
#define ENABLE_FILE "perf_profile_collection_enabled.txt"
#define PIPELINE "target: {system: true}\ncollectors: [sample]\nexporters: [perfprofd]\n"
#define ROUND_LIMIT (600 * PK_SECOND)
#define STOP_GRACE (10 * PK_SECOND)

struct perfprofd {
    const pk_host *host;
    const pk_invocation *invocation;
    const char *path;
    pk_texts flags;
    struct conf conf;
    pk_pool said;
    struct signals signals;
    char *destination; /* the one that is locked */
    struct spool lock;
    struct backlog backlog;
    const char *verb; /* of the job: run or check */
};

static bool has_flag(const struct perfprofd *self, const char *name)
{
    PK_EACH (flag, &self->flags)
        if (strcmp(*flag, name) == 0)
            return true;
    return false;
}

static uint32_t progress_level(const struct perfprofd *self)
{
    return has_flag(self, "-q") || has_flag(self, "--quiet") ? PK_LOG_INFO : PK_LOG_HINT;
}

static int32_t run_pipeline(const struct perfprofd *self)
{
    const struct conf *conf = &self->conf;
    PK_AUTO_CLOSE int file = memfd_create("perfprofd.yaml", MFD_CLOEXEC);
    if (file < 0 || write(file, PIPELINE, strlen(PIPELINE)) < 0)
        return pk_log_failure(self->host, pk_fail_errno(errno, "cannot make the pipeline"));
    PK_AUTO_FREE char *output = profile_path(conf, self->backlog.next);
    char *made[] = {
        pk_format("/proc/self/fd/%d", file),
        pk_format("--duration=%" PRIu64 "s", conf->duration),
        pk_format("--set=sample.period=%" PRIu64, conf->period),
        pk_format("--set=sample.stacks=%s", conf->takes_stacks ? "dwarf" : "none"),
        pk_format("--set=perfprofd.load=%s", conf->collects_load ? "true" : "false"),
        pk_format("--set=perfprofd.output=%s", output),
        /* Notices would repeat in every round. */
        pk_strdup(has_flag(self, "-v") || has_flag(self, "-vv") ? "--no-quiet" : "--quiet"),
    };
    PK_AUTO_VECTOR pk_texts words = {0};
    pk_push(&words, self->verb);
    pk_append(&words, made, PK_COUNT_OF(made));
    pk_append(&words, self->flags.rows, self->flags.count);
    int32_t status = self->invocation->run(PK_ARRAY_OF(&words));
    for (size_t i = 0; i < PK_COUNT_OF(made); i++)
        free(made[i]);
    return status;
}

static int work(const void *context, struct job_result *result)
{
    (void)result;
    const struct perfprofd *self = context;
    signal(SIGHUP, SIG_IGN); /* it is meant for the daemon */
    if (strcmp(self->verb, "check") == 0 && !freopen("/dev/null", "w", stdout))
        return PK_STATUS_FAILED;
    return run_pipeline(self);
}

/* Returns whether it succeeded. */
static bool run_job(struct perfprofd *self, const char *verb)
{
    self->verb = verb;
    struct job job;
    if (pk_log_failure(self->host, job_start(&job, &(struct job_plan){work, self, self->lock.lock,
                                                                      NULL, true})))
        return false;
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + self->conf.duration * PK_SECOND + ROUND_LIMIT;
    struct job_result result;
    for (uint32_t obeyed = 0; !job_reap(&job, &result);) {
        signals_wait_until(&self->signals, deadline);
        uint64_t now = pk_now(CLOCK_MONOTONIC);
        if (obeyed < self->signals.stop_requests) {
            job_ask_to_finish(&job);
            deadline = obeyed++ ? now : now + STOP_GRACE;
        }
        if (now >= deadline) {
            job_end(&job);
            deadline = now + STOP_GRACE;
        }
    }
    return result.returned && !result.status;
}

/* The destination may have changed in the file, or been removed. */
static pk_error *open_destination(struct perfprofd *self)
{
    if (pk_same_text(self->destination, self->conf.destination))
        return spool_ensure(&self->lock) ?: lists_update(&self->conf, self->host, &self->backlog);
    spool_close(&self->lock);
    free(self->destination);
    self->destination = pk_strdup(self->conf.destination);
    return pk_error_wrap(spool_open(&self->lock, self->host, self->destination),
                         "%s: destination_directory", self->path)
               ?: lists_update(&self->conf, self->host, &self->backlog);
}

static pk_error *take_profile(struct perfprofd *self, uint64_t round)
{
    const pk_host *host = self->host;
    pk_error *error = open_destination(self);
    PK_AUTO_FREE char *enabling = pk_format("%s/" ENABLE_FILE, self->conf.folder);
    if (error)
        return error;
    if (access(enabling, F_OK) != 0) {
        pk_log(host, progress_level(self), "round %" PRIu64 ": skipped, since %s does not exist",
               round, enabling);
        return NULL;
    }
    if (self->backlog.waiting >= self->conf.most_unprocessed) {
        pk_log(host, PK_LOG_WARNING,
               "round %" PRIu64 ": skipped, since max_unprocessed_profiles wait for the uploader",
               round);
        return NULL;
    }
    PK_AUTO_FREE char *path = profile_path(&self->conf, self->backlog.next);
    if (!run_job(self, "run"))
        return pk_fail("round %" PRIu64 " failed, and left no profile", round);
    int number = sync_file(path);
    error = number ? pk_fail_errno(number, "cannot write %s", path)
                   : lists_update(&self->conf, self->host, &self->backlog);
    if (!error)
        pk_log(host, progress_level(self), "round %" PRIu64 ": wrote %s", round, path);
    return error;
}

static void serve(struct perfprofd *self)
{
    struct signals *signals = &self->signals;
    const struct conf *conf = &self->conf;
    struct schedule schedule;
    schedule_init(&schedule, pk_now(CLOCK_MONOTONIC), 0,
                  conf->seed ? conf->seed : pk_now(CLOCK_REALTIME) ^ (uint64_t)getpid());
    for (uint64_t round = 1;
         (!conf->iterations || round <= conf->iterations) && !signals->stop_requests; round++) {
        schedule.interval = conf->interval * PK_SECOND;
        struct turn turn =
            schedule_next(&schedule, pk_now(CLOCK_MONOTONIC), conf->duration * PK_SECOND);
        pk_log(self->host, progress_level(self), "round %" PRIu64 ": due %s into its interval",
               round, pk_duration((double)turn.offset).text);
        while (!signals->stop_requests && !signals->reload && pk_now(CLOCK_MONOTONIC) < turn.start)
            signals_wait_until(signals, turn.start);
        if (signals->stop_requests)
            break;
        /* SIGHUP ends the sleep, and so this interval. */
        if (signals->reload)
            schedule.next_interval = pk_now(CLOCK_MONOTONIC) + conf->duration * PK_SECOND;
        signals->reload = false;
        pk_log_failure(self->host,
                       pk_error_wrap(conf_read(&self->conf, self->host, self->path, &self->said),
                                     "the earlier settings stay in use"));
        pk_log_failure(self->host, take_profile(self, round));
    }
}

static int32_t run(struct perfprofd *self)
{
    pk_error *error = conf_read(&self->conf, self->host, self->path, &self->said);
    if (error)
        return pk_log_failure(self->host, error);
    if (has_flag(self, "--print-pipeline"))
        return run_pipeline(self);
    signals_block(&self->signals);
    if ((error = open_destination(self)))
        return pk_log_failure(self->host, error);
    if (!run_job(self, "check"))
        return pk_log_failure(
            self->host, pk_fail_usage(NULL, "beside " FLAG ", the daemon takes the flags of "
                                            "`profkit run`, and the rest from perfprofd's file"));
    serve(self);
    return 0;
}

int32_t perfprofd_translate(const pk_host *host, const pk_invocation *invocation)
{
    struct perfprofd self = {
        .host = host, .invocation = invocation, .lock = {.lock = -1}, .verb = "run"};
    pk_array words = invocation->words;
    for (uint32_t i = 0; i < words.count; i++) {
        const char *word = pk_array_text(words, i);
        bool is_ours = !has_flag(&self, "--");
        if (is_ours && pk_starts_with(word, FLAG "="))
            self.path = word + strlen(FLAG "=");
        else if (is_ours && strcmp(word, FLAG) == 0 && i + 1 < words.count)
            self.path = pk_array_text(words, ++i);
        else
            pk_push(&self.flags, word);
    }
    bool wants_help = has_flag(&self, "--help") || has_flag(&self, "-h");
    int32_t status = self.path && !wants_help ? run(&self) : PK_COMMAND_DECLINED;
    spool_close(&self.lock);
    free(self.destination);
    conf_clear(&self.conf);
    pk_pool_clear(&self.said);
    pk_vector_clear(&self.flags);
    return status;
}
