#include "live/session.h"

#include "base/proc.h"
#include "live/attach.h"
#include "live/launch.h"
#include "live/machine.h"
#include "live/signals.h"
#include "pipeline/blame.h"
#include "pipeline/export.h"
#include "pipeline/intake.h"
#include "pipeline/stream.h"
#include "support/log.h"

#include <poll.h>

#define TICK (100 * PK_MILLISECOND)
#define NEVER UINT64_MAX

struct session {
    struct run *run;
    struct control *control;
    instance_list collectors;
    struct target target;
    struct launch launch;
    const char *program; /* what is exec'd, after any wrapping; NULL without a command */
    bool is_repeat;
    bool has_launched;
    bool observing;
    bool over;
    uint64_t span_time; /* of the last one, on the target's clock */
    /* On the monotonic clock */
    uint64_t start_at;
    uint64_t stop_at;
    uint64_t next_tick;
};

static int64_t target_setting(const struct session *session, const char *name)
{
    return setting_integer(&session->run->plan->target.settings, name);
}

static void emit_span(struct session *session, uint32_t flags)
{
    pk_span_record span = PK_RECORD_HEADER(pk_span_record, PK_RECORD_SPAN);
    span.time = session->span_time = pk_now(session->target.shared.clock);
    span.flags = flags;
    intake_host_record(session->run, &span, PK_SIDE_NONE);
}

static pk_error *set_observing(struct session *session, bool observing)
{
    if (observing == session->observing)
        return NULL;
    session->observing = observing;
    session->start_at = NEVER;
    if (observing)
        emit_span(session, 0);
    pk_error *error = NULL;
    for (uint32_t i = 0; i < session->collectors.count && !error; i++) {
        struct instance *collector = session->collectors.rows[i];
        const pk_collector *calls = &collector->plugin->collector;
        pk_error *(*call)(void *) = observing ? calls->start : calls->stop;
        if (call && !collector->failed)
            collector->failed = (error = blame(collector, call(collector->self))) != NULL;
    }
    if (!observing)
        emit_span(session, PK_SPAN_END);
    else if (session->stop_at == NEVER && target_setting(session, "duration"))
        session->stop_at = pk_now(CLOCK_MONOTONIC) + (uint64_t)target_setting(session, "duration");
    return error;
}

static bool stdout_carries_data(const struct run *run)
{
    PK_EACH (stage, &run->plan->exporters)
        if ((!strcmp(stage->output, "-") || !strcmp(stage->output, "/dev/stdout")) &&
            !(stage->plugin->exporter.flags & PK_EXPORTER_FOR_PEOPLE))
            return true;
    return false;
}

static pk_error *hold_command(struct session *session)
{
    pk_array command = session->run->plan->target.command;
    if (!command.count)
        return NULL;
    pk_target *target = &session->target.shared;
    PK_EACH (collector, &session->collectors) {
        const pk_collector *calls = &(*collector)->plugin->collector;
        if (!calls->wrap)
            continue;
        pk_error *error = launch_check(&session->launch, pk_array_text(command, 0));
        if (!error)
            error = blame(*collector,
                          calls->wrap((*collector)->self, target->flags, command, &command));
        if (error)
            return error;
    }
    session->program = profile_text(&session->run->profile, pk_array_text(command, 0));
    pk_error *error = launch_hold(&session->launch, command, stdout_carries_data(session->run));
    if (!error && target->flags & PK_TARGET_LAUNCHED) {
        pk_push(&session->target.pids, session->launch.pid);
        target->pids = PK_ARRAY_OF(&session->target.pids);
    }
    return error;
}

static pk_error *open_collectors(struct session *session)
{
    PK_EACH (collector, &session->collectors) {
        const pk_collector *calls = &(*collector)->plugin->collector;
        (*collector)->is_open = true;
        pk_error *error =
            calls->open ? calls->open((*collector)->self, &session->target.shared) : NULL;
        if (error) {
            (*collector)->is_open = false;
            return blame(*collector, error);
        }
    }
    return NULL;
}

static pk_error *begin(struct session *session)
{
    struct run *run = session->run;
    pk_error *error = open_collectors(session);
    uint32_t flags = session->target.shared.flags;
    if (!error && (flags & (PK_TARGET_JUST_STARTED | PK_TARGET_PAUSED)) == PK_TARGET_JUST_STARTED)
        profile_log(&run->profile, PK_LOG_NOTICE,
                    "the process had used %s of CPU time before it could be observed",
                    pk_duration((double)pk_proc_cpu_time(session->target.pids.rows[0])).text);
    if (!error && !(flags & PK_TARGET_PAUSED))
        error = set_observing(session, true);
    if (error || (session->program && (error = launch_release(&session->launch, session->program))))
        return error;
    if (target_setting(session, "delay") && !target_setting(session, "paused"))
        session->start_at = pk_now(CLOCK_MONOTONIC) + (uint64_t)target_setting(session, "delay");

    /* Only now does a recording take the place of an earlier one. */
    run->has_collected = true;
    PK_EACH (exporter, &run->exporters)
        if ((*exporter)->plugin->exporter.flags & PK_EXPORTER_RECORDING && !(*exporter)->failed &&
            (*exporter)->outputs.count && (*exporter)->stage->stream != STREAM_DEFERRED)
            check_call(*exporter, output_publish((*exporter)->outputs.rows[0]));
    if (!session->program && !target_setting(session, "duration") && !session->control->path &&
        !run->plan->has_live_view)
        log_write(PK_LOG_HINT, "collecting; press Ctrl-C to stop");
    return NULL;
}

static pk_error *read_collectors(struct session *session)
{
    bool all_finished = true;
    PK_EACH (collector, &session->collectors) {
        uint32_t finished = false;
        pk_error *error = (*collector)->plugin->collector.read((*collector)->self, &finished);
        if (error) {
            (*collector)->failed = true;
            return blame(*collector, error);
        }
        all_finished &= finished != 0;
    }
    session->over |= all_finished;
    return NULL;
}

/* A pause makes the collectors tell of the waits that are still open. */
static pk_error *save(struct session *session)
{
    bool was_observing = session->observing;
    pk_error *error = set_observing(session, false);
    uint64_t end = session->span_time, give_up_at = pk_now(CLOCK_MONOTONIC) + PK_SECOND;
    if (!error && was_observing)
        error = set_observing(session, true);
    while (!error && !(error = read_collectors(session)) && session->run->released_to < end &&
           pk_now(CLOCK_MONOTONIC) < give_up_at)
        signals_wait(1);
    conveyor_release(&session->run->conveyor, end, 0);
    PK_AUTO_FREE char *path = NULL;
    pk_error *failure = error ? pk_fail("%s", error->message) : export_save(session->run, &path);
    control_answer(session->control, failure ? "error" : "ok", failure ? failure->message : path);
    (failure && !error ? log_error : pk_error_destroy)(failure);
    return error;
}

static pk_error *obey_control(struct session *session)
{
    bool is_asked = signals_take_output_request() || session->run->output_requested;
    enum control_command command = is_asked ? CONTROL_OUTPUT : control_receive(session->control);
    session->run->output_requested = false;
    if (command == CONTROL_OUTPUT)
        return save(session);
    if (command == CONTROL_STOP)
        session->run->stop_requested = true;
    if (command == CONTROL_NOTHING || command == CONTROL_STOP)
        return NULL;
    pk_error *error =
        command == CONTROL_STATUS ? NULL : set_observing(session, command == CONTROL_START);
    if (error)
        control_answer(session->control, "error", error->message);
    else
        control_answer(session->control, "ok", session->observing ? "running" : "paused");
    return error;
}

static void tick(struct session *session)
{
    stream_flush(session->run);
    if (!(session->target.shared.flags & PK_TARGET_LAUNCHED))
        session->over |= target_is_gone(&session->target);
    /* A command has the terminal to itself. */
    if (session->program)
        return;
    uint64_t samples = 0;
    PK_EACH (event, &session->run->profile.events)
        samples += event->samples;
    if (samples)
        log_progress("samples so far:", samples, 0);
}

static pk_error *keep_time(struct session *session)
{
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (now >= session->next_tick) {
        session->next_tick = now + TICK;
        tick(session);
    }
    session->over |= now >= session->stop_at || session->run->stop_requested ||
                     signals_stop_requests() ||
                     (session->program && launch_has_ended(&session->launch));
    return now >= session->start_at && !session->over ? set_observing(session, true) : NULL;
}

static pk_error *watch(struct session *session)
{
    PK_AUTO_VECTOR PK_VECTOR(struct pollfd) watched = {0};
    pk_push(&watched, (struct pollfd){.fd = signals_descriptor(), .events = POLLIN});
    pk_push(&watched, (struct pollfd){.fd = session->control->events, .events = POLLIN});
    PK_EACH (collector, &session->collectors) {
        int32_t (*descriptor)(void *) = (*collector)->plugin->collector.descriptor;
        if (descriptor)
            pk_push(&watched,
                    (struct pollfd){.fd = descriptor((*collector)->self), .events = POLLIN});
    }
    pk_error *error = keep_time(session);
    while (!error && !session->over) {
        uint64_t now = pk_now(CLOCK_MONOTONIC);
        uint64_t wake = PK_MIN(session->start_at, session->stop_at);
        wake = PK_MIN(wake, session->next_tick);
        struct timespec timeout = {.tv_nsec = wake > now ? (long)(wake - now) : 0};
        ppoll(watched.rows, watched.count, &timeout, NULL);
        signals_drain();
        if (!(error = read_collectors(session)) && !(error = obey_control(session)))
            error = keep_time(session);
    }
    return error;
}

/* Keeps the first error, and logs later ones. */
static pk_error *first_of(pk_error *first, pk_error *later)
{
    if (first && later)
        log_error(later);
    return first ? first : later;
}

static pk_error *end(struct session *session, bool has_failed)
{
    if (session->start_at != NEVER)
        profile_log(&session->run->profile, PK_LOG_WARNING,
                    "the run ended before its delay of %s did, so nothing was observed",
                    pk_duration((double)target_setting(session, "delay")).text);
    pk_error *error = set_observing(session, false);
    if (launch_end(&session->launch))
        log_write(has_failed ? PK_LOG_WARNING : PK_LOG_HINT,
                  "%s was still running when the run %s, so profkit ended it", session->program,
                  has_failed ? "failed" : "was over");
    PK_EACH (collector, &session->collectors) {
        pk_error *(*finish)(void *) = (*collector)->plugin->collector.finish;
        if ((*collector)->is_open && finish)
            error = first_of(error, blame(*collector, finish((*collector)->self)));
        (*collector)->is_open = false;
    }
    return error;
}

static pk_error *observe(struct session *session)
{
    struct run *run = session->run;
    pk_error *error = target_find(&session->target, &run->plan->target);
    if (error || (error = hold_command(session)))
        return error;
    pk_source_record source = {PK_RECORD_HEADER(pk_source_record, PK_RECORD_SOURCE), NULL};
    source.header.flags = PK_SOURCE_LIVE | (session->is_repeat ? PK_SOURCE_REPEAT : 0);
    intake_host_record(run, &source.header, session->collectors.rows[0]->stage->side);
    pk_cpu_times cpu_times = machine_describe(run, &session->target.shared);

    error = begin(session);
    bool began = !error;
    if (began)
        error = watch(session);
    error = first_of(error, end(session, error || run->has_failed));
    machine_describe_load(run, cpu_times);
    intake_end_source(run);
    session->has_launched = session->program && began;
    return error;
}

pk_error *session_collect(struct run *run, struct control *control)
{
    PK_AUTO_VECTOR instance_list collectors = {0};
    PK_EACH (collector, &run->collectors)
        if ((*collector)->plugin->collector.flags & PK_COLLECTOR_LIVE)
            pk_push(&collectors, *collector);
    int64_t repeat = collectors.count ? setting_integer(&run->plan->target.settings, "repeat") : 0;

    pk_error *error = NULL;
    for (int64_t done = 0; done < repeat && !error && !run->stop_requested; done++) {
        struct session session = {
            .run = run,
            .control = control,
            .collectors = collectors,
            .launch = LAUNCH_NONE,
            .is_repeat = done > 0,
            .start_at = NEVER,
            .stop_at = NEVER,
        };
        error = observe(&session);
        target_deinit(&session.target);
        if (session.has_launched || session.launch.could_not_exec) {
            run->has_launched = true;
            run->command_status = PK_MAX(run->command_status, session.launch.status);
        }
        run->stop_requested |= signals_stop_requests() > 0;
    }
    return error;
}
