/* Command `daemon`: a short profile in every interval, kept in a spool. */
#include "base/system.h"
#include "base/text.h"
#include "round.h"
#include "schedule.h"
#include "upload.h"

#include <inttypes.h>

#define DEFAULT_DURATION (10 * PK_SECOND)

/* clang-format off */
static const pk_option OPTIONS[] = {
    {.name = "spool", .type = PK_OPTION_TEXT, .help = "The folder for the profiles"},
    {.name = "interval", .type = PK_OPTION_DURATION, .default_value = "5m", .minimum = 1000000,
     .maximum = INT64_MAX, .help = "Take one profile in each interval of this length"},
    {.name = "iterations", .type = PK_OPTION_INTEGER, .maximum = INT64_MAX,
     .help = "Exit after this many rounds; by default never"},
    {.name = "keep", .type = PK_OPTION_INTEGER, .default_value = "1000", .minimum = 1,
     .maximum = INT64_MAX, .help = "Keep at most this many rounds' profiles"},
    {.name = "keep-bytes", .type = PK_OPTION_SIZE, .default_value = "1G", .minimum = 1,
     .maximum = INT64_MAX, .help = "Keep at most this much"},
    {.name = "seed", .type = PK_OPTION_INTEGER, .help = "Choose the same moments in every run"},
    {.name = "enable-file", .type = PK_OPTION_TEXT, .help = "Profile only while this file exists"},
    {.name = "upload", .type = PK_OPTION_TEXTS,
     .help = "Run this command, with no shell, for each finished file, and remove the file if it "
             "succeeds; {} is its path. Repeat the flag to give each word exactly"},
    {.name = "upload-limit", .type = PK_OPTION_DURATION, .default_value = "5m", .minimum = 1000000,
     .maximum = INT64_MAX, .help = "End an upload that takes longer than this"},
};
/* clang-format on */

static pk_error *settle_duration(struct round_plan *plan, uint64_t interval)
{
    const char *place;
    plan->duration = (uint64_t)plan->pipeline->target(plan->pipeline, "duration", &place)->integer;
    if (plan->duration > interval)
        return pk_fail_usage(
            NULL,
            "%s: a round of %s does not fit in an interval of %s; shorten it, or raise --interval",
            place, pk_duration((double)plan->duration).text, pk_duration((double)interval).text);
    if (!plan->duration)
        plan->duration = PK_MIN(DEFAULT_DURATION, interval);
    return NULL;
}

static void unload(struct round_plan *plan)
{
    if (plan->pipeline)
        plan->pipeline->destroy(plan->pipeline);
}

/* Logs what is wrong with the pipeline. Only a mistake in it counts: a failure may pass. */
static bool load(struct daemon *daemon, struct round_plan *plan)
{
    struct round_plan fresh = {0};
    pk_error *error = daemon->invocation->load(daemon->invocation, &fresh.pipeline);
    if (!error)
        error = settle_duration(&fresh, (uint64_t)pk_option_integer(daemon->host, "interval"));
    if (log_failure(daemon->host, error) || round_check(daemon, &fresh) == STATUS_MISTAKE) {
        unload(&fresh);
        return false;
    }
    unload(plan);
    *plan = fresh;
    return true;
}

static void reload_if_asked(struct daemon *daemon, struct round_plan *plan)
{
    if (!daemon->signals.reload)
        return;
    daemon->signals.reload = false;
    const char *path = daemon->invocation->path;
    if (load(daemon, plan))
        pk_log(daemon->host, PK_LOG_HINT, "reloaded %s", path);
    else
        pk_log(daemon->host, PK_LOG_WARNING,
               "%s was not reloaded; the earlier pipeline stays in use", path);
}

/* Returns false if the daemon is to stop. */
static bool sleep_until(struct daemon *daemon, struct round_plan *plan, uint64_t time)
{
    do {
        signals_wait_until(&daemon->signals, daemon->signals.reload ? 0 : time);
        reload_if_asked(daemon, plan);
    } while (!daemon->signals.stop_requests && pk_now(CLOCK_MONOTONIC) < time);
    return !daemon->signals.stop_requests;
}

static void tend_spool(struct daemon *daemon)
{
    const pk_host *host = daemon->host;
    if (host->option(host, "upload")->given)
        upload_spool(daemon, pk_option_list(host, "upload"),
                     (uint64_t)pk_option_integer(host, "upload-limit"));
    spool_trim(&daemon->spool, (uint64_t)pk_option_integer(host, "keep"),
               (uint64_t)pk_option_integer(host, "keep-bytes"));
}

static void take_profile(struct daemon *daemon, const struct round_plan *plan, uint64_t number)
{
    const char *enabling = pk_option_text(daemon->host, "enable-file");
    if (enabling && access(enabling, F_OK) != 0) {
        pk_log(daemon->host, PK_LOG_HINT, "round %" PRIu64 ": skipped, since %s does not exist",
               number, enabling);
        return;
    }
    pk_log(daemon->host, PK_LOG_HINT, "round %" PRIu64 ": collecting for %s", number,
           pk_duration((double)plan->duration).text);
    if (round_run(daemon, plan) != 0)
        pk_log(daemon->host, PK_LOG_WARNING, "round %" PRIu64 " failed, and left no profile",
               number);
}

static void serve(struct daemon *daemon, struct round_plan *plan)
{
    const pk_host *host = daemon->host;
    uint64_t seed = host->option(host, "seed")->given ? (uint64_t)pk_option_integer(host, "seed")
                                                      : pk_now(CLOCK_REALTIME) ^ (uint64_t)getpid();
    struct schedule schedule;
    schedule_init(&schedule, pk_now(CLOCK_MONOTONIC), (uint64_t)pk_option_integer(host, "interval"),
                  seed);
    uint64_t iterations = (uint64_t)pk_option_integer(host, "iterations");
    for (uint64_t number = 1;
         (!iterations || number <= iterations) && !daemon->signals.stop_requests; number++) {
        struct turn turn = schedule_next(&schedule, pk_now(CLOCK_MONOTONIC), plan->duration);
        if (turn.missed)
            pk_log(daemon->host, PK_LOG_WARNING,
                   "%" PRIu64 " intervals passed during the last round", turn.missed);
        pk_log(daemon->host, PK_LOG_HINT, "round %" PRIu64 ": due %s into its interval", number,
               pk_duration((double)turn.offset).text);
        if (!sleep_until(daemon, plan, turn.start))
            break;
        take_profile(daemon, plan, number);
        tend_spool(daemon);
    }
    pk_log(daemon->host, PK_LOG_HINT, "stopped");
}

static pk_error *execute(void *self, const pk_invocation *invocation)
{
    struct daemon daemon = {.host = self, .invocation = invocation};
    const char *spool = pk_option_text(daemon.host, "spool");
    if (!spool)
        return pk_fail_usage(NULL, "the daemon needs a folder: give --spool DIR");
    if (strcmp(invocation->path, "-") == 0)
        return pk_fail_usage(NULL, "the daemon rereads its pipeline: give a file");
    signals_block(&daemon.signals);
    PK_AUTO(unload) struct round_plan plan = {0};
    pk_error *error = spool_open(&daemon.spool, daemon.host, spool);
    if (!error && !load(&daemon, &plan))
        error = pk_fail_usage(NULL, "%s", "");
    if (!error)
        serve(&daemon, &plan);
    spool_close(&daemon.spool);
    return error;
}

static const pk_command COMMAND = {
    .size = sizeof(pk_command),
    .usage = "PIPELINE --spool DIR [--interval TIME] [--duration TIME] [--iterations N] [--keep N]",
    .example = "profkit daemon configs/continuous.yaml --spool spool --label service=web",
    .default_exporter = "perfdata",
    .execute = execute,
};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COMMAND,
    .name = "daemon",
    .summary = "Run a pipeline briefly in every interval, and keep the profiles in a spool",
    .options = PK_ARRAY(OPTIONS),
    .command = &COMMAND,
};
