/* Command `daemon`: a short profile in every interval, kept in a spool. */
#include "base/status.h"
#include "base/system.h"
#include "base/text.h"
#include "perfprofd.h"
#include "round.h"
#include "schedule.h"
#include "signals.h"
#include "upload.h"

#include <inttypes.h>
#include <profkit/plugin.h>

#define DEFAULT_DURATION (10 * PK_SECOND)
#define LEAST_ROUND_LIMIT (30 * PK_SECOND)
#define MOST_ROUND_LIMIT (600 * PK_SECOND)
/* What a round, and then the uploads, may still take after a request to stop. */
#define STOP_GRACE (10 * PK_SECOND)
/* How long a round that is due waits for a reloaded pipeline to be checked. */
#define CHECK_PATIENCE PK_SECOND
enum {
    ROUND_LIMIT_INTERVALS = 10
};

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
             "succeeds; {} is its path. Repeat the flag to give each word exactly. Or give a "
             "clickhouse:// URL to push to"},
    {.name = "upload-limit", .type = PK_OPTION_DURATION, .default_value = "5m", .minimum = 1000000,
     .maximum = INT64_MAX, .help = "End an upload that takes longer than this"},
    {.name = "round-limit", .type = PK_OPTION_DURATION, .minimum = 1000000, .maximum = INT64_MAX,
     .help = "End a round that takes this much longer than its duration; by default ten "
             "intervals, but from 30s to 10m"},
    {.name = "perfprofd-conf", .type = PK_OPTION_TEXT,
     .help = "Act as Android's perfprofd with this file, in place of a pipeline and these flags"},
};
/* clang-format on */

struct daemon {
    const pk_host *host;
    const pk_invocation *invocation;
    struct signals signals;
    uint32_t stops_obeyed;
    struct spool spool;
    struct inventory inventory;
    struct uploader uploader;

    struct round_plan plan;
    struct round round;
    enum round_state outcome; /* of the last round */
    uint64_t longest_overrun; /* of a round that succeeded, beyond its collecting */

    struct round_plan candidate; /* a pipeline that is being checked */
    struct round check;
};

static uint64_t option(const struct daemon *daemon, const char *name)
{
    return (uint64_t)pk_option_integer(daemon->host, name);
}

static uint64_t target_key(const struct round_plan *plan, const char *key, const char **place)
{
    return (uint64_t)plan->pipeline->target(plan->pipeline, key, place)->integer;
}

static pk_error *settle_times(const struct daemon *daemon, struct round_plan *plan)
{
    const char *place;
    uint64_t interval = option(daemon, "interval");
    plan->duration = target_key(plan, "duration", &place);
    if (plan->duration > interval)
        return pk_fail_usage(
            NULL,
            "%s: a round of %s does not fit in an interval of %s; shorten it, or raise --interval",
            place, pk_duration((double)plan->duration).text, pk_duration((double)interval).text);
    if (!plan->duration)
        plan->duration = PK_MIN(DEFAULT_DURATION, interval);
    if (__builtin_mul_overflow(plan->duration + target_key(plan, "delay", NULL),
                               target_key(plan, "repeat", NULL), &plan->length))
        plan->length = UINT64_MAX;
    plan->limit = option(daemon, "round-limit");
    /* A paused round begins to collect when it is told to, which may be much later. */
    if (!plan->limit &&
        (target_key(plan, "paused", NULL) || interval > MOST_ROUND_LIMIT / ROUND_LIMIT_INTERVALS))
        plan->limit = MOST_ROUND_LIMIT;
    if (!plan->limit)
        plan->limit = PK_MAX(ROUND_LIMIT_INTERVALS * interval, LEAST_ROUND_LIMIT);
    return NULL;
}

static void unload(struct round_plan *plan)
{
    if (plan->pipeline)
        plan->pipeline->destroy(plan->pipeline);
    *plan = (struct round_plan){0};
}

static void finish_loading(struct daemon *daemon, bool accepted)
{
    const char *path = daemon->invocation->path;
    if (daemon->plan.pipeline && accepted)
        pk_log(daemon->host, PK_LOG_HINT, "reloaded %s", path);
    else if (daemon->plan.pipeline)
        pk_log(daemon->host, PK_LOG_WARNING,
               "%s was not reloaded; the earlier pipeline stays in use", path);
    unload(accepted ? &daemon->plan : &daemon->candidate);
    if (accepted)
        daemon->plan = daemon->candidate;
    daemon->candidate = (struct round_plan){0};
}

static void begin_loading(struct daemon *daemon)
{
    struct round_plan *candidate = &daemon->candidate;
    pk_error *error = daemon->invocation->load(daemon->invocation, &candidate->pipeline);
    if (error || (error = settle_times(daemon, candidate)) ||
        (error = pushing_check(&daemon->uploader.pushing, candidate->pipeline)) ||
        (error = spool_ensure(&daemon->spool)) ||
        (error = round_start(&daemon->check, &daemon->spool, candidate, true))) {
        pk_log_failure(daemon->host, error);
        finish_loading(daemon, false);
    }
}

static void poll_loading(struct daemon *daemon)
{
    enum round_state state =
        daemon->check.job.supervisor ? round_poll(&daemon->check, &daemon->spool) : ROUND_RUNNING;
    /* A failure may pass. A pipeline that crashes or hangs is better than none, but no more. */
    if (state != ROUND_RUNNING)
        finish_loading(daemon,
                       state != ROUND_MISTAKEN && (state != ROUND_DIED || !daemon->plan.pipeline));
    if (daemon->signals.reload && daemon->plan.pipeline && !daemon->check.job.supervisor &&
        !daemon->signals.stop_requests) {
        daemon->signals.reload = false;
        begin_loading(daemon);
    }
}

static void obey_stop(struct daemon *daemon)
{
    if (daemon->stops_obeyed == daemon->signals.stop_requests)
        return;
    daemon->stops_obeyed = daemon->signals.stop_requests;
    bool insists = daemon->stops_obeyed > 1;
    round_stop(&daemon->round, insists ? 0 : PK_MAX(STOP_GRACE, 2 * daemon->longest_overrun));
    round_stop(&daemon->check, 0);
    /* Otherwise the last profile still gets its chance to be sent. */
    if (insists || daemon->uploader.name)
        uploader_stop(&daemon->uploader);
}

/* Waits until this time at the latest, and attends to whatever has happened. */
static void step(struct daemon *daemon, uint64_t time)
{
    if (daemon->round.job.supervisor)
        time = PK_MIN(time, daemon->round.deadline);
    if (daemon->check.job.supervisor)
        time = PK_MIN(time, daemon->check.deadline);
    if (daemon->uploader.name)
        time = PK_MIN(time, daemon->uploader.deadline);
    signals_wait_until(&daemon->signals, time);
    obey_stop(daemon);
    if (daemon->round.job.supervisor)
        daemon->outcome = round_poll(&daemon->round, &daemon->spool);
    poll_loading(daemon);
    uploader_poll(&daemon->uploader);
}

/* Returns false if the daemon is to stop. */
static bool sleep_until(struct daemon *daemon, uint64_t time)
{
    for (uint64_t end = time; !daemon->signals.stop_requests;) {
        step(daemon, end);
        end =
            daemon->check.job.supervisor ? PK_MAX(time, daemon->check.due + CHECK_PATIENCE) : time;
        if (pk_now(CLOCK_MONOTONIC) >= end)
            break;
    }
    return !daemon->signals.stop_requests;
}

static bool run_round(struct daemon *daemon)
{
    pk_error *error = spool_ensure(&daemon->spool);
    if (pk_log_failure(daemon->host,
                       error ? error
                             : round_start(&daemon->round, &daemon->spool, &daemon->plan, false)))
        return false;
    while (daemon->round.job.supervisor)
        step(daemon, UINT64_MAX);
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (daemon->outcome == ROUND_SUCCEEDED && now > daemon->round.due)
        daemon->longest_overrun = PK_MAX(daemon->longest_overrun, now - daemon->round.due);
    return daemon->outcome == ROUND_SUCCEEDED;
}

static void take_profile(struct daemon *daemon, uint64_t number)
{
    const char *enabling = pk_option_text(daemon->host, "enable-file");
    if (enabling && access(enabling, F_OK) != 0) {
        pk_log(daemon->host, PK_LOG_HINT, "round %" PRIu64 ": skipped, since %s does not exist",
               number, enabling);
        return;
    }
    pk_log(daemon->host, PK_LOG_HINT, "round %" PRIu64 ": collecting for %s", number,
           pk_duration((double)daemon->plan.duration).text);
    if (!run_round(daemon))
        pk_log(daemon->host, PK_LOG_WARNING, "round %" PRIu64 " failed, and left no profile",
               number);
}

static void tend_spool(struct daemon *daemon)
{
    if (!inventory_check_folder(&daemon->inventory))
        return;
    pk_log_failure(daemon->host, spool_publish(&daemon->spool));
    pk_log_failure(daemon->host, inventory_refresh(&daemon->inventory, daemon->round.stem));
    if (daemon->signals.stop_requests)
        daemon->uploader.stop_time =
            PK_MIN(daemon->uploader.stop_time, pk_now(CLOCK_MONOTONIC) + STOP_GRACE);
    uploader_after_round(&daemon->uploader);
}

static void serve(struct daemon *daemon)
{
    const pk_host *host = daemon->host;
    uint64_t seed = host->option(host, "seed")->given ? option(daemon, "seed")
                                                      : pk_now(CLOCK_REALTIME) ^ (uint64_t)getpid();
    struct schedule schedule;
    schedule_init(&schedule, pk_now(CLOCK_MONOTONIC), option(daemon, "interval"), seed);
    uint64_t iterations = option(daemon, "iterations");
    for (uint64_t number = 1;
         (!iterations || number <= iterations) && !daemon->signals.stop_requests; number++) {
        struct turn turn = schedule_next(&schedule, pk_now(CLOCK_MONOTONIC), daemon->plan.duration);
        if (turn.missed)
            pk_log(host, PK_LOG_WARNING, "%" PRIu64 " intervals passed during the last round",
                   turn.missed);
        pk_log(host, PK_LOG_HINT, "round %" PRIu64 ": due %s into its interval", number,
               pk_duration((double)turn.offset).text);
        if (!sleep_until(daemon, turn.start))
            break;
        take_profile(daemon, number);
        tend_spool(daemon);
    }
    while (daemon->uploader.name || daemon->check.job.supervisor) {
        round_stop(&daemon->check, 0);
        step(daemon, UINT64_MAX);
    }
    inventory_save_order(&daemon->inventory);
    pk_log(host, PK_LOG_HINT, "stopped");
}

static pk_error *run(struct daemon *daemon)
{
    begin_loading(daemon);
    while (!daemon->plan.pipeline && daemon->check.job.supervisor)
        step(daemon, UINT64_MAX);
    if (!daemon->plan.pipeline)
        return pk_fail_usage(NULL, "%s", ""); /* the reason has been logged */
    pk_log_failure(daemon->host, spool_publish(&daemon->spool));
    pk_log_failure(daemon->host, inventory_refresh(&daemon->inventory, NULL));
    serve(daemon);
    return NULL;
}

static pk_error *execute(void *self, const pk_invocation *invocation)
{
    struct daemon daemon = {.host = self, .invocation = invocation};
    const char *spool = pk_option_text(daemon.host, "spool");
    if (!spool)
        return pk_fail_usage(NULL, "the daemon needs a folder: give --spool DIR");
    if (strcmp(invocation->path, "-") == 0)
        return pk_fail_usage(NULL, "the daemon rereads its pipeline: give a file");
    daemon.uploader = (struct uploader){
        .invocation = invocation,
        .inventory = &daemon.inventory,
        .command = pk_option_list(daemon.host, "upload"),
        .limit = option(&daemon, "upload-limit"),
        .stop_time = UINT64_MAX,
    };
    daemon.inventory = (struct inventory){
        .spool = &daemon.spool,
        .bounds = {option(&daemon, "keep"), option(&daemon, "keep-bytes")},
        .is_uploaded = daemon.uploader.command.count,
    };
    struct pushing *pushing = &daemon.uploader.pushing;
    pk_error *error = pushing_init(pushing, invocation, daemon.uploader.command);
    if (error) {
        free(pushing->password);
        return error;
    }
    signals_block(&daemon.signals);
    if (!(error = spool_open(&daemon.spool, daemon.host, spool)))
        error = run(&daemon);
    unload(&daemon.plan);
    free(pushing->password);
    free(daemon.round.stem);
    free(daemon.check.stem);
    inventory_deinit(&daemon.inventory);
    spool_close(&daemon.spool);
    return error;
}

static const pk_command COMMAND = {
    .size = sizeof(pk_command),
    .usage = "PIPELINE --spool DIR [--interval TIME] [--duration TIME] [--iterations N] [--keep N]",
    .example = "profkit daemon configs/continuous.yaml --spool spool --label service=web",
    .default_exporter = "perfdata",
    .execute = execute,
    .translate = perfprofd_translate,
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
