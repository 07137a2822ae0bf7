#include "ptrace/sleepers.h"

#include "perf_event/plan.h"
#include "ptrace/call_rules.h"
#include "ptrace/helper.h"
#include "ptrace/snapshot.h"
#include "sampler/sampler.h"

#define STOP_LIMIT (200 * PK_MILLISECOND)

enum {
    STOPPED_AT_ONCE = 64,
    SLEEPS_OF_A_STOP = 2 /* the stop itself, and going back to sleep */
};

/* ---- In the helper. A message's value is the thread's count of sleeps, once it sleeps again ----
 */

struct sleeper {
    int32_t key; /* its tid */
    pk_task task;
    pk_task_place place;
    uint64_t sleeps;
};

struct survey {
    pk_helper *helper;
    pk_sampling sampling;
    PK_TABLE(struct sleeper) sleepers;
    PK_TABLE(struct {
        int32_t key;
        pk_address_space space;
    })
    processes;
    pk_bytes snapshot;
};

struct run {
    pk_engine *engine;
    PK_VECTOR(pk_message) messages;
    pk_bytes snapshots;
};

static pk_address_space *space_of(struct survey *survey, pk_task *task)
{
    bool added;
    pk_address_space *space = &pk_table_put(&survey->processes, &task->pid, &added)->space;
    pk_task_stat stat;
    if (added && pk_read_stat(task, &stat))
        pk_space_begin(space, task, stat.layout);
    return space;
}

static void send_snapshot(struct survey *survey, const struct sleeper *sleeper)
{
    pk_message message = {.size = survey->snapshot.count,
                          .pid = sleeper->task.pid,
                          .tid = sleeper->task.tid,
                          .value = sleeper->sleeps};
    pk_helper_send(survey->helper, message, survey->snapshot.rows, true);
}

static void on_stop(void *context, int32_t tid, const pk_registers *registers)
{
    struct survey *survey = context;
    struct sleeper *sleeper = pk_table_find(&survey->sleepers, &tid);
    if (!sleeper || !pk_is_at(registers, &sleeper->place))
        return;
    sleeper->sleeps += SLEEPS_OF_A_STOP;
    pk_snapshot_take(&survey->snapshot, &sleeper->task, space_of(survey, &sleeper->task),
                     &survey->sampling, registers);
    send_snapshot(survey, sleeper);
}

static void look_at(struct survey *survey, pk_task *task)
{
    pk_task_times times;
    pk_task_status status;
    pk_task_place place;
    if (!pk_read_times(task, &times) || !pk_read_status(task, &status) || status.state == 'R' ||
        pk_read_place(task, &place) != 0)
        return;
    pk_address_space *space = space_of(survey, task);
    place.call.is_32_bit = space->is_32_bit;
    struct sleeper *sleeper = pk_table_put(&survey->sleepers, &task->tid, NULL);
    *sleeper = (struct sleeper){task->tid, *task, place, status.sleeps};
    if (status.state == 'S' && pk_may_stop_in(task, &place.call) &&
        pk_tracer_interrupt(&survey->helper->tracer, task, &place) == 0)
        return;
    if (pk_snapshot_take_asleep(&survey->snapshot, task, space, &survey->sampling, &place, &times))
        send_snapshot(survey, sleeper);
}

static void await_stops(pk_tracer *tracer, uint32_t left)
{
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + STOP_LIMIT;
    pk_tracer_poll(tracer);
    while (tracer->tracees.count > left && pk_now(CLOCK_MONOTONIC) < deadline)
        pk_tracer_wait(tracer, deadline);
}

/* A thread that went back to sleep later would seem to begin a wait that has no stack. */
static void await_sleep(struct survey *survey)
{
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + STOP_LIMIT;
    pk_task_status status;
    PK_EACH (sleeper, &survey->sleepers)
        while (pk_read_status(&sleeper->task, &status) && status.sleeps < sleeper->sleeps &&
               pk_now(CLOCK_MONOTONIC) < deadline)
            usleep(100);
}

static void survey_target(pk_helper *helper)
{
    const struct run *run = helper->context;
    struct survey survey = {.helper = helper, .sampling = run->engine->sampling};
    survey.sampling.stack_size = PK_WHOLE_STACK_LIMIT;
    helper->tracer.context = &survey;
    helper->tracer.stopped = on_stop;
    pk_helper_has_obeyed(helper, PK_ORDER_PAUSE);
    pk_helper_sleep(helper, UINT64_MAX / 2);

    PK_AUTO_VECTOR pk_tasks tasks = {0};
    pk_list_tasks(helper->target, &tasks);
    PK_EACH (task, &tasks) {
        if (pk_helper_current_order(helper) == PK_ORDER_SAMPLE)
            look_at(&survey, task);
        await_stops(&helper->tracer, STOPPED_AT_ONCE);
    }
    await_stops(&helper->tracer, 0);
    await_sleep(&survey);
    PK_EACH (process, &survey.processes)
        pk_space_clear(&process->space);
    pk_table_clear(&survey.processes);
    pk_table_clear(&survey.sleepers);
    pk_vector_clear(&survey.snapshot);
}

/* ---- In the host ---- */

static pk_error *keep(void *context, const pk_message *message, pk_array bytes)
{
    struct run *run = context;
    pk_push(&run->messages, *message);
    pk_append(&run->snapshots, bytes.rows, bytes.count);
    return NULL;
}

static pk_error *survey(struct run *run, const pk_target *target)
{
    pk_helper helper = {.run = survey_target, .take = keep, .context = run, .target = target};
    pk_error *error = pk_helper_start(&helper);
    if (!error)
        error = pk_helper_order(&helper, PK_ORDER_SAMPLE);
    pk_helper_end(&helper);
    return error;
}

/* The user may have named it. Otherwise the engine numbers it after the others. */
static uint32_t event_of_switches(const pk_events *events)
{
    PK_EACH (event, &events->list)
        PK_EACH (encoding, &event->encodings)
            if (pk_counts_switches(&encoding->attr))
                return (uint32_t)(event - events->list.rows);
    return events->list.count;
}

static bool sleeps_on(const pk_message *message)
{
    pk_task_status status;
    return pk_read_status(&(pk_task){.pid = message->pid, .tid = message->tid}, &status) &&
           status.state != 'R' && status.sleeps == message->value;
}

static pk_error *emit_waits(const struct run *run, uint64_t time)
{
    PK_AUTO(pk_capture_clear) pk_capture capture = {0};
    const uint8_t *next = run->snapshots.rows;
    PK_EACH (message, &run->messages) {
        pk_raw_sample_record sample = {.header = {sizeof sample, PK_RECORD_RAW_SAMPLE, time,
                                                  message->pid, message->tid, .cpu = -1},
                                       .event = event_of_switches(&run->engine->sampled),
                                       .weight = 1};
        pk_snapshot_lend((pk_array){next, message->size, 1}, &capture, &sample);
        next += message->size;
        pk_error *error = sleeps_on(message) ? pk_emit(run->engine->host, &sample.header) : NULL;
        if (error)
            return error;
    }
    return NULL;
}

pk_error *pk_start_with_sleepers(pk_engine *engine, const pk_target *target)
{
    if (!pk_may_have_sleepers(engine, target))
        return pk_engine_start(engine);
    uint64_t began = pk_now(target->clock);
    struct run run = {.engine = engine};
    pk_error *refusal = survey(&run, target);
    if (refusal)
        pk_log(engine->host, PK_LOG_NOTICE, "threads that are asleep already have no stacks: %s",
               refusal->message);
    pk_error_destroy(refusal);
    pk_error *error = pk_engine_start(engine);
    if (!error)
        error = emit_waits(&run, began);
    pk_vector_clear(&run.messages);
    pk_vector_clear(&run.snapshots);
    return error;
}
