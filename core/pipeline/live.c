#include "pipeline/live.h"

#include "pipeline/blame.h"
#include "pipeline/intake.h"
#include "pipeline/launch.h"
#include "pipeline/machine.h"
#include "pipeline/stream.h"
#include "support/log.h"
#include "support/signals.h"

#include <poll.h>

#define TICK (100 * PK_MILLISECOND)
#define NEVER UINT64_MAX

struct round {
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
    /* On the monotonic clock */
    uint64_t start_at;
    uint64_t stop_at;
    uint64_t next_tick;
};

static int64_t target_setting(const struct round *round, const char *name)
{
    return setting_integer(&round->run->plan->target.settings, name);
}

static void emit_span(struct round *round, uint32_t flags)
{
    pk_span_record span = PK_RECORD_HEADER(pk_span_record, PK_RECORD_SPAN);
    span.time = pk_now(round->target.shared.clock);
    span.flags = flags;
    intake_host_record(round->run, &span, PK_SIDE_NONE);
}

static pk_error *set_observing(struct round *round, bool observing)
{
    if (observing == round->observing)
        return NULL;
    round->observing = observing;
    round->start_at = NEVER;
    if (observing)
        emit_span(round, 0);
    pk_error *error = NULL;
    for (uint32_t i = 0; i < round->collectors.count && !error; i++) {
        struct instance *collector = round->collectors.rows[i];
        const pk_collector *calls = &collector->plugin->collector;
        pk_error *(*call)(void *) = observing ? calls->start : calls->stop;
        if (call && !collector->failed)
            collector->failed = (error = blame(collector, call(collector->self))) != NULL;
    }
    if (!observing)
        emit_span(round, PK_SPAN_END);
    else if (round->stop_at == NEVER && target_setting(round, "duration"))
        round->stop_at = pk_now(CLOCK_MONOTONIC) + (uint64_t)target_setting(round, "duration");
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

static pk_error *hold_command(struct round *round)
{
    pk_array command = round->run->plan->target.command;
    if (!command.count)
        return NULL;
    pk_target *target = &round->target.shared;
    PK_EACH (collector, &round->collectors) {
        const pk_collector *calls = &(*collector)->plugin->collector;
        if (!calls->wrap)
            continue;
        pk_error *error = launch_check(&round->launch, pk_array_text(command, 0));
        if (!error)
            error = blame(*collector,
                          calls->wrap((*collector)->self, target->flags, command, &command));
        if (error)
            return error;
    }
    round->program = profile_text(&round->run->profile, pk_array_text(command, 0));
    pk_error *error = launch_hold(&round->launch, command, stdout_carries_data(round->run));
    if (!error && target->flags & PK_TARGET_LAUNCHED) {
        pk_push(&round->target.pids, round->launch.pid);
        target->pids = PK_ARRAY_OF(&round->target.pids);
    }
    return error;
}

static pk_error *open_collectors(struct round *round)
{
    PK_EACH (collector, &round->collectors) {
        const pk_collector *calls = &(*collector)->plugin->collector;
        (*collector)->is_open = true;
        pk_error *error =
            calls->open ? calls->open((*collector)->self, &round->target.shared) : NULL;
        if (error) {
            (*collector)->is_open = false;
            return blame(*collector, error);
        }
    }
    return NULL;
}

static pk_error *begin(struct round *round)
{
    struct run *run = round->run;
    pk_error *error = open_collectors(round);
    if (!error && !(round->target.shared.flags & PK_TARGET_PAUSED))
        error = set_observing(round, true);
    if (error || (round->program && (error = launch_release(&round->launch, round->program))))
        return error;
    if (target_setting(round, "delay") && !target_setting(round, "paused"))
        round->start_at = pk_now(CLOCK_MONOTONIC) + (uint64_t)target_setting(round, "delay");

    /* Only now does a recording take the place of an earlier one. */
    run->has_collected = true;
    PK_EACH (exporter, &run->exporters)
        if ((*exporter)->plugin->exporter.flags & PK_EXPORTER_RECORDING && !(*exporter)->failed &&
            (*exporter)->outputs.count)
            settle_call(*exporter, output_publish((*exporter)->outputs.rows[0]));
    if (!round->program && !target_setting(round, "duration") && !round->control->path)
        log_write(PK_LOG_HINT, "collecting; press Ctrl-C to stop");
    return NULL;
}

static pk_error *read_collectors(struct round *round)
{
    bool all_finished = true;
    PK_EACH (collector, &round->collectors) {
        uint32_t finished = false;
        pk_error *error = (*collector)->plugin->collector.read((*collector)->self, &finished);
        if (error) {
            (*collector)->failed = true;
            return blame(*collector, error);
        }
        all_finished &= finished != 0;
    }
    round->over |= all_finished;
    return NULL;
}

static pk_error *obey_control(struct round *round)
{
    enum control_command command = control_receive(round->control);
    if (command == CONTROL_STOP)
        round->run->stop_requested = true;
    if (command == CONTROL_NOTHING || command == CONTROL_STOP)
        return NULL;
    pk_error *error =
        command == CONTROL_STATUS ? NULL : set_observing(round, command == CONTROL_START);
    if (error)
        control_answer(round->control, "error", error->message);
    else
        control_answer(round->control, "ok", round->observing ? "running" : "paused");
    return error;
}

static void tick(struct round *round)
{
    stream_flush(round->run);
    /* A command has the terminal to itself. */
    if (round->program)
        return;
    round->over |= target_is_gone(&round->target);
    uint64_t samples = 0;
    PK_EACH (event, &round->run->profile.events)
        samples += event->samples;
    if (samples)
        log_progress("samples so far:", samples, 0);
}

static pk_error *keep_time(struct round *round)
{
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (now >= round->next_tick) {
        round->next_tick = now + TICK;
        tick(round);
    }
    round->over |= now >= round->stop_at || round->run->stop_requested || signals_stop_requests() ||
                   (round->program && launch_has_ended(&round->launch));
    return now >= round->start_at && !round->over ? set_observing(round, true) : NULL;
}

static pk_error *watch(struct round *round)
{
    PK_AUTO_VECTOR PK_VECTOR(struct pollfd) watched = {0};
    pk_push(&watched, (struct pollfd){.fd = signals_descriptor(), .events = POLLIN});
    pk_push(&watched, (struct pollfd){.fd = round->control->listener, .events = POLLIN});
    PK_EACH (collector, &round->collectors) {
        int32_t (*descriptor)(void *) = (*collector)->plugin->collector.descriptor;
        if (descriptor)
            pk_push(&watched,
                    (struct pollfd){.fd = descriptor((*collector)->self), .events = POLLIN});
    }
    pk_error *error = keep_time(round);
    while (!error && !round->over) {
        uint64_t now = pk_now(CLOCK_MONOTONIC);
        uint64_t wake = PK_MIN(round->start_at, round->stop_at);
        wake = PK_MIN(wake, round->next_tick);
        struct timespec timeout = {.tv_nsec = wake > now ? (long)(wake - now) : 0};
        ppoll(watched.rows, watched.count, &timeout, NULL);
        signals_drain();
        if (!(error = read_collectors(round)) && !(error = obey_control(round)))
            error = keep_time(round);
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

static pk_error *end(struct round *round)
{
    if (round->start_at != NEVER)
        profile_log(&round->run->profile, PK_LOG_WARNING,
                    "the run ended before its delay of %s did, so nothing was observed",
                    pk_duration((double)target_setting(round, "delay")).text);
    pk_error *error = set_observing(round, false);
    launch_end(&round->launch);
    PK_EACH (collector, &round->collectors) {
        pk_error *(*finish)(void *) = (*collector)->plugin->collector.finish;
        if ((*collector)->is_open && finish)
            error = first_of(error, blame(*collector, finish((*collector)->self)));
        (*collector)->is_open = false;
    }
    return error;
}

static pk_error *observe(struct round *round)
{
    struct run *run = round->run;
    pk_error *error = target_find(&round->target, &run->plan->target);
    if (error || (error = hold_command(round)))
        return error;
    pk_source_record source = {PK_RECORD_HEADER(pk_source_record, PK_RECORD_SOURCE), NULL};
    source.header.flags = PK_SOURCE_LIVE | (round->is_repeat ? PK_SOURCE_REPEAT : 0);
    intake_host_record(run, &source.header, round->collectors.rows[0]->stage->side);
    struct cpu_times cpu_times = machine_describe(run, &round->target.shared);

    error = begin(round);
    bool began = !error;
    if (began)
        error = watch(round);
    error = first_of(error, end(round));
    machine_describe_load(run, cpu_times);
    intake_end_source(run);
    round->has_launched = round->program && began;
    return error;
}

pk_error *live_collect(struct run *run, struct control *control)
{
    PK_AUTO_VECTOR instance_list collectors = {0};
    PK_EACH (collector, &run->collectors)
        if ((*collector)->plugin->collector.flags & PK_COLLECTOR_LIVE)
            pk_push(&collectors, *collector);
    int64_t repeat = collectors.count ? setting_integer(&run->plan->target.settings, "repeat") : 0;

    pk_error *error = NULL;
    for (int64_t done = 0; done < repeat && !error && !run->stop_requested; done++) {
        struct round round = {
            .run = run,
            .control = control,
            .collectors = collectors,
            .launch = LAUNCH_NONE,
            .is_repeat = done > 0,
            .start_at = NEVER,
            .stop_at = NEVER,
        };
        error = observe(&round);
        target_deinit(&round.target);
        if (round.has_launched || round.launch.could_not_exec) {
            run->has_launched = true;
            run->command_status = PK_MAX(run->command_status, round.launch.status);
        }
        run->stop_requested |= signals_stop_requests() > 0;
    }
    return error;
}
