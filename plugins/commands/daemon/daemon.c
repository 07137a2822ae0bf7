/* The command daemon: a short profile in every interval, kept in a spool. */
#include "cli/compose.h"
#include "cli/editing.h"
#include "cli/pipelines.h"
#include "daemon/round.h"
#include "daemon/schedule.h"
#include "daemon/upload.h"
#include "support/log.h"
#include "live/signals.h"

#include <inttypes.h>

#define DEFAULT_DURATION (10 * PK_SECOND)
enum {
    LONGEST_SLEEP_MILLISECONDS = 60000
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
             "succeeds; {} is its path. Repeat the flag to give each word exactly"},
    {.name = "upload-limit", .type = PK_OPTION_DURATION, .default_value = "5m", .minimum = 1000000,
     .maximum = INT64_MAX, .help = "End an upload that takes longer than this"},
};
/* clang-format on */

/* A pipeline as it was last read, with plugins as they were then. */
struct loaded {
    struct loader loader;
    struct invocation invocation;
    struct round_plan round;
};

struct daemon {
    const struct invocation *invocation;
    const struct settings *settings;
    struct spool spool;
    struct loaded *loaded;
};

static void unload(struct loaded *loaded)
{
    if (loaded) {
        invocation_deinit(&loaded->invocation);
        loader_deinit(&loaded->loader);
    }
    free(loaded);
}

static pk_error *settle_duration(struct loaded *loaded, uint64_t interval)
{
    struct invocation *invocation = &loaded->invocation;
    PK_AUTO(plan_deinit) struct plan plan;
    pk_error *error = plan_build(&plan, &invocation->document, &loaded->loader);
    if (error || (error = run_check_target(&plan)))
        return error;
    uint64_t *duration = &loaded->round.duration;
    *duration = (uint64_t)setting_integer(&plan.target.settings, "duration");
    if (*duration > interval)
        return fail_at(
            setting_place(&plan.target.settings, "duration"),
            "a round of %s does not fit in an interval of %s; shorten it, or raise --interval",
            pk_duration((double)*duration).text, pk_duration((double)interval).text);
    if (!*duration) {
        *duration = PK_MIN(DEFAULT_DURATION, interval);
        PK_AUTO_FREE char *text = pk_format("%" PRIu64 "ns", *duration);
        edit_set(&invocation->document, edit_section(invocation, "target"), "duration", text,
                 "--duration");
    }
    return NULL;
}

/* Logs what is wrong with the pipeline. Only a mistake in it counts: a failure may pass. */
static bool load(struct daemon *daemon)
{
    struct loaded *loaded = PK_NEW(struct loaded);
    loader_init(&loaded->loader);
    loaded->round =
        (struct round_plan){&loaded->invocation.document, &loaded->loader, &RUN_OPTIONS, 0};
    pk_error *error = invocation_parse(&loaded->invocation, daemon->invocation->command,
                                       &loaded->loader, daemon->invocation->words);
    if (!error)
        error = settle_duration(loaded, (uint64_t)setting_integer(daemon->settings, "interval"));
    if (exit_status_of(error) || round_check(&loaded->round, &daemon->spool) == EXIT_USAGE) {
        unload(loaded);
        return false;
    }
    unload(daemon->loaded);
    daemon->loaded = loaded;
    return true;
}

static void reload_if_asked(struct daemon *daemon)
{
    if (!signals_take_reload())
        return;
    const char *path = daemon->invocation->arguments.rows[0];
    if (load(daemon))
        log_write(PK_LOG_HINT, "reloaded %s", path);
    else
        log_write(PK_LOG_WARNING, "%s was not reloaded; the earlier pipeline stays in use", path);
}

/* Returns false if the daemon is to stop. */
static bool sleep_until(struct daemon *daemon, uint64_t time)
{
    for (;;) {
        reload_if_asked(daemon);
        uint64_t now = pk_now(CLOCK_MONOTONIC);
        if (signals_stop_requests() || now >= time)
            return !signals_stop_requests();
        uint64_t left = (time - now + PK_MILLISECOND - 1) / PK_MILLISECOND;
        signals_wait((int)PK_MIN(left, LONGEST_SLEEP_MILLISECONDS));
    }
}

static void tend_spool(const struct daemon *daemon)
{
    const struct settings *settings = daemon->settings;
    if (setting_given(settings, "upload"))
        upload_spool(&daemon->spool, setting_list(settings, "upload"),
                     (uint64_t)setting_integer(settings, "upload-limit"));
    spool_trim(&daemon->spool, (uint64_t)setting_integer(settings, "keep"),
               (uint64_t)setting_integer(settings, "keep-bytes"));
}

static void take_profile(const struct daemon *daemon, uint64_t number)
{
    const char *enabling = setting_text(daemon->settings, "enable-file");
    if (enabling && access(enabling, F_OK) != 0) {
        log_write(PK_LOG_HINT, "round %" PRIu64 ": skipped, since %s does not exist", number,
                  enabling);
        return;
    }
    const struct round_plan *round = &daemon->loaded->round;
    log_write(PK_LOG_HINT, "round %" PRIu64 ": collecting for %s", number,
              pk_duration((double)round->duration).text);
    if (round_run(round, &daemon->spool) != EXIT_OK)
        log_write(PK_LOG_WARNING, "round %" PRIu64 " failed, and left no profile", number);
}

static void serve(struct daemon *daemon)
{
    const struct settings *settings = daemon->settings;
    uint64_t seed = setting_given(settings, "seed") ? (uint64_t)setting_integer(settings, "seed")
                                                    : pk_now(CLOCK_REALTIME) ^ (uint64_t)getpid();
    struct schedule schedule;
    schedule_init(&schedule, pk_now(CLOCK_MONOTONIC),
                  (uint64_t)setting_integer(settings, "interval"), seed);
    uint64_t iterations = (uint64_t)setting_integer(settings, "iterations");
    for (uint64_t number = 1; (!iterations || number <= iterations) && !signals_stop_requests();
         number++) {
        struct turn turn =
            schedule_next(&schedule, pk_now(CLOCK_MONOTONIC), daemon->loaded->round.duration);
        if (turn.missed)
            log_write(PK_LOG_WARNING, "%" PRIu64 " intervals passed during the last round",
                      turn.missed);
        log_write(PK_LOG_HINT, "round %" PRIu64 ": due %s into its interval", number,
                  pk_duration((double)turn.offset).text);
        if (!sleep_until(daemon, turn.start))
            break;
        take_profile(daemon, number);
        tend_spool(daemon);
    }
    log_write(PK_LOG_HINT, "stopped");
}

static int execute(struct invocation *invocation)
{
    struct daemon daemon = {.invocation = invocation, .settings = &invocation->settings};
    const char *spool = setting_text(daemon.settings, "spool");
    if (!spool)
        return exit_status_of(pk_fail_usage(NULL, "the daemon needs a folder: give --spool DIR"));
    if (strcmp(invocation->arguments.rows[0], "-") == 0)
        return exit_status_of(pk_fail_usage(NULL, "the daemon rereads its pipeline: give a file"));
    signals_set_mode(SIGNALS_NOTE);
    signals_reload_on_hangup();
    int status = exit_status_of(spool_open(&daemon.spool, spool));
    if (!status && !load(&daemon))
        status = EXIT_USAGE;
    if (!status)
        serve(&daemon);
    unload(daemon.loaded);
    spool_close(&daemon.spool);
    return status;
}

static pk_error *compose(struct invocation *invocation)
{
    pk_error *error = compose_from_file(invocation, "perfdata");
    compose_target(invocation);
    return error;
}

const struct command DAEMON_COMMAND = {
    .name = "daemon",
    .usage = "PIPELINE --spool DIR [--interval TIME] [--duration TIME] [--iterations N] [--keep N]",
    .summary = "Run a pipeline briefly in every interval, and keep the profiles in a spool",
    .example = "profkit daemon configs/continuous.yaml --spool spool --label service=web",
    .least_arguments = 1,
    .most_arguments = 1,
    .launches = true,
    .options = PK_ARRAY(OPTIONS),
    .compose = compose,
    .execute = execute,
};
