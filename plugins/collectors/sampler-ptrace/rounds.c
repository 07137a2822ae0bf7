#include "ptrace/call_rules.h"
#include "watch.h"

#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* At a lower rate, and in pauses, rounds go on so that new threads and waits are still seen. */
#define LONGEST_PERIOD (10 * PK_MILLISECOND)
#define SHORTEST_SLICE (PK_MILLISECOND / 10)
#define LAST_STOPS (50 * PK_MILLISECOND)
#define SHARE_OF_LIMIT 0.5

enum {
    INTERVAL_SMOOTHING = 16
};

/* ---- Taking samples ---- */

static void take_wait(struct watch *watch, struct thread *thread, const pk_registers *registers)
{
    struct ledger *ledger = &thread->ledger;
    const pk_sampling *sampling = &watch->settings->sampling;
    pk_address_space *space = &thread->process->space;
    if (registers)
        pk_snapshot_take(&ledger->wait, &thread->task, space, sampling, registers);
    else if (!pk_snapshot_take_asleep(&ledger->wait, &thread->task, space, sampling, &thread->place,
                                      &thread->times))
        ledger->wait.count = 0;
    ledger->is_waiting = ledger->wait.count;
}

static void take_run(struct watch *watch, struct thread *thread, const pk_registers *registers)
{
    bool is_in_call = pk_is_in_call(thread->task.tid, registers);
    thread->ledger.is_left_out = watch->settings->sampling.user_only && is_in_call;
    bias_count(watch, thread, is_in_call);
    pk_snapshot_take(&thread->ledger.run, &thread->task, &thread->process->space,
                     &watch->settings->sampling, registers);
}

/* It went to sleep before our interrupt reached it, so it stands where it was not running. */
static bool has_slept_since_look(struct thread *thread, const pk_registers *registers)
{
    pk_task_status status;
    return pk_is_in_call(thread->task.tid, registers) && pk_read_status(&thread->task, &status) &&
           status.sleeps > thread->status.sleeps + 1;
}

static void on_stop(void *context, int32_t tid, const pk_registers *registers)
{
    struct watch *watch = context;
    struct thread *thread = family_find(watch, tid);
    if (!thread)
        return;
    thread->own_sleeps++;
    if (!watch->is_sampling || !family_identify(watch, thread))
        thread->errand = NO_ERRAND;
    if (thread->errand == SAMPLE_WAIT && pk_is_at(registers, &thread->place)) {
        take_wait(watch, thread, registers);
        thread->own_sleeps++;
    } else if (thread->errand == SAMPLE_RUN && !has_slept_since_look(thread, registers) &&
               pk_read_times(&thread->task, &thread->times)) {
        take_run(watch, thread, registers);
    } else {
        thread->errand = NO_ERRAND;
    }
}

static void on_resume(void *context, int32_t tid)
{
    struct watch *watch = context;
    struct thread *thread = family_find(watch, tid);
    if (!thread || !thread->errand)
        return;
    family_tell_code(watch, thread);
    if (thread->errand == SAMPLE_RUN)
        ledger_charge_run(watch, thread, true);
    thread->errand = NO_ERRAND;
}

static void tell_refusal(struct watch *watch, struct thread *thread)
{
    pk_task_status status;
    pk_task_stat stat;
    /* One that is on its way out, or in an exec, refuses too, but not for long. */
    if (thread->refusals++ == 0)
        thread->first_refused_at = thread->times.ran;
    bool persists =
        thread->refusals > 1 && (thread->status.state == 'S' ||
                                 thread->times.ran > thread->first_refused_at + 2 * PK_MILLISECOND);
    if (thread->was_refused || !persists || !pk_read_status(&thread->task, &status) ||
        pk_has_ended(&status) || status.tracer == gettid() || !pk_read_stat(&thread->task, &stat) ||
        !stat.layout.code_end)
        return;
    thread->was_refused = true;
    /* Its time has no stack from now on. */
    ledger_close(watch, thread, false);
    thread->ledger.run.count = thread->ledger.wait.count = 0;
    family_identify(watch, thread);
    tell(watch, thread, (pk_message){.kind = MESSAGE_REFUSED, .value = (uint64_t)status.tracer},
         NULL);
}

static bool interrupt(struct watch *watch, struct thread *thread, enum errand errand)
{
    int refusal = pk_tracer_interrupt(&watch->helper->tracer, &thread->task,
                                      errand == SAMPLE_WAIT ? &thread->place : NULL);
    thread->errand = refusal ? NO_ERRAND : errand;
    if (refusal == EPERM)
        tell_refusal(watch, thread);
    if (!refusal) {
        thread->was_refused = false;
        thread->refusals = 0;
    }
    return !refusal;
}

static void sample_run(struct watch *watch, struct thread *thread)
{
    const pk_registers *saved = pk_tracer_saved_registers(&watch->helper->tracer, thread->task.tid);
    if (saved)
        take_run(watch, thread, saved);
    if (saved || (!interrupt(watch, thread, SAMPLE_RUN) && thread->was_refused))
        ledger_charge_run(watch, thread, false);
}

static void sample_wait(struct watch *watch, struct thread *thread)
{
    const pk_registers *saved = pk_tracer_saved_registers(&watch->helper->tracer, thread->task.tid);
    if (!family_identify(watch, thread))
        return;
    thread->place.call.is_32_bit = thread->process->space.is_32_bit;
    if (!saved && thread->status.state == 'S' &&
        pk_may_stop_in(&thread->task, &thread->place.call) && interrupt(watch, thread, SAMPLE_WAIT))
        return;
    take_wait(watch, thread, saved);
    family_tell_code(watch, thread);
}

/* ---- Looking at a thread ---- */

static void see_asleep(struct watch *watch, struct thread *thread, bool has_slept)
{
    struct ledger *ledger = &thread->ledger;
    pk_task_place before = thread->place;
    int failure =
        watch->settings->sampling.offcpu ? pk_read_place(&thread->task, &thread->place) : EAGAIN;
    if (!failure && ledger->is_waiting && !has_slept && before.sp == thread->place.sp &&
        before.pc == thread->place.pc) {
        ledger_excuse_run(thread);
        return;
    }
    ledger_end_wait(watch, thread);
    ledger_begin_wait(watch, thread);
    if (!failure)
        sample_wait(watch, thread);
    else if (failure == EPERM || failure == EACCES)
        tell_refusal(watch, thread);
    /* If it was only passing, it is looked at again. */
    thread->is_due =
        watch->settings->sampling.offcpu && !ledger->is_waiting && !thread->was_refused;
}

/*
 * A thread is on a CPU if it has come to one more often than it has left one. Others that are ready
 * to run were mostly just woken, and would all be found at the end of a system call.
 */
static bool is_on_cpu(struct thread *thread, const pk_task_times *before)
{
    int64_t departures = (int64_t)(thread->status.sleeps + thread->status.preemptions);
    int64_t surplus = (int64_t)thread->times.arrivals - departures;
    bool is_runnable = thread->status.state == 'R';
    bool has_stayed = thread->times.arrivals == before->arrivals &&
                      thread->times.ran > before->ran && departures == thread->departures;
    thread->departures = departures;
    if (!is_runnable || !thread->is_known || has_stayed)
        thread->uncounted_arrivals = PK_MAX(is_runnable - surplus, 0);
    return is_runnable && surplus + thread->uncounted_arrivals > 0;
}

/* On our own CPU, the thread that was running is the one that made way for us. */
static bool has_made_way(struct thread *thread, const pk_task_status *before)
{
    pk_task_stat stat;
    return thread->status.preemptions > before->preemptions && pk_read_stat(&thread->task, &stat) &&
           stat.cpu == sched_getcpu();
}

/* With `may_sample` false, it only brings the thread's times up to date. */
static void look(struct watch *watch, struct thread *thread, bool may_sample)
{
    pk_tracer *tracer = &watch->helper->tracer;
    pk_task_times times = thread->times;
    pk_task_status status = thread->status;
    bool is_there = pk_read_times(&thread->task, &thread->times);
    /* The kernel misses some arrivals, and then only its time shows that the thread runs. */
    if (is_there && thread->is_known && !thread->was_on_cpu && !thread->is_due &&
        thread->times.arrivals == times.arrivals && thread->times.ran == times.ran)
        return;
    thread->ran_at = watch->round;
    if (!is_there || !pk_read_status(&thread->task, &thread->status) ||
        pk_has_ended(&thread->status)) {
        family_end_thread(watch, thread);
        return;
    }
    if (thread->errand && pk_tracer_holds(tracer, thread->task.tid)) {
        thread->status = status;
        return;
    }
    bool has_slept = thread->status.sleeps > status.sleeps + thread->own_sleeps;
    bool is_runnable = thread->status.state == 'R';
    bool is_returning = is_runnable && thread->ledger.is_waiting && thread->own_sleeps > 1 &&
                        thread->status.sleeps < status.sleeps + thread->own_sleeps;
    /* It has yet to get back to the wait that we stopped it in. */
    thread->own_sleeps =
        is_returning ? status.sleeps + thread->own_sleeps - thread->status.sleeps : 0;
    thread->ledger.has_slept |= has_slept;
    thread->was_on_cpu = is_on_cpu(thread, &times);
    thread->is_known = true;
    thread->is_due = is_returning;
    if (!may_sample || is_returning ||
        (thread->process->is_held && !family_identify(watch, thread)))
        return;
    if (!is_runnable)
        see_asleep(watch, thread, has_slept);
    else if (watch->round % watch->stride == 0 &&
             (thread->was_on_cpu || has_made_way(thread, &status)))
        sample_run(watch, thread);
    else if (has_slept || thread->was_on_cpu)
        ledger_end_wait(watch, thread);
}

static void make_round(struct watch *watch)
{
    pk_tracer *tracer = &watch->helper->tracer;
    uint64_t began = watch_now(watch);
    watch->round++;
    PK_EACH (thread, &watch->threads) {
        look(watch, *thread, watch->is_sampling);
        if ((*thread)->errand)
            pk_tracer_poll(tracer);
    }
    family_update(watch);
    /* Those that are new come last. */
    for (uint32_t i = watch->threads.count; i-- > 0 && watch->threads.rows[i]->is_new;) {
        watch->threads.rows[i]->is_new = false;
        look(watch, watch->threads.rows[i], watch->is_sampling);
        pk_tracer_poll(tracer);
    }
    if (watch->is_sampling)
        totals_update(watch);
    tell_watermark(watch, began);
    const pk_recipes *recipes = watch->settings->sampling.recipes;
    if (recipes && recipes->attached &&
        began - watch->woke_host_at >= PK_RUNTIME_DELAY_MILLISECONDS * PK_MILLISECOND) {
        watch->woke_host_at = began;
        pk_helper_wake_host(watch->helper);
    }
}

/* ---- Obeying the host ---- */

static void begin_sampling(struct watch *watch)
{
    make_round(watch);
    PK_EACH (thread, &watch->threads) {
        ledger_open(*thread, pk_helper_order_time(watch->helper));
        (*thread)->is_due = true;
    }
    totals_open(watch);
    watch->began = watch_now(watch);
    watch->first_round = watch->round;
    watch->is_sampling = true;
}

static void end_sampling(struct watch *watch)
{
    pk_tracer *tracer = &watch->helper->tracer;
    watch->totals.next_reading = 0;
    make_round(watch);
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + LAST_STOPS;
    PK_EACH (thread, &watch->threads)
        while ((*thread)->errand && pk_tracer_holds(tracer, (*thread)->task.tid) &&
               pk_now(CLOCK_MONOTONIC) < deadline)
            pk_tracer_wait(tracer, PK_MIN(deadline, pk_now(CLOCK_MONOTONIC) + PK_MILLISECOND));
    watch->is_sampling = false;
    watch->must_wait_for_room = true;
    PK_EACH (thread, &watch->threads)
        if (!(*thread)->has_ended && !(*thread)->process->is_held)
            ledger_close(watch, *thread, false);
    totals_close(watch);
    bias_close(watch);
    if (tracer->unmended)
        pk_helper_send(watch->helper, (pk_message){.kind = MESSAGE_UNMENDED}, NULL, false);
    uint64_t mean =
        (watch_now(watch) - watch->began) * watch->stride / (watch->round - watch->first_round);
    if ((double)mean > (watch->was_limited ? 1.1 : 2) * (double)watch->settings->period &&
        watch->round - watch->first_round > INTERVAL_SMOOTHING)
        pk_helper_send(
            watch->helper,
            (pk_message){.kind = MESSAGE_SLOW, .flags = watch->was_limited, .value = mean}, NULL,
            false);
    tell_watermark(watch, watch->watermark);
    watch->must_wait_for_room = false;
}

/*
 * With a short time slice, which anyone may ask for since Linux 6.12, we get a CPU on time.
 * Otherwise a thread that has ours would be seen only where it gives it up.
 */
static void ask_for_punctuality(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {.size = sizeof attributes,
                    .policy = SCHED_OTHER,
                    .nice = getpriority(PRIO_PROCESS, 0),
                    .runtime = SHORTEST_SLICE};
    if (sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    prctl(PR_SET_TIMERSLACK, 1);
}

/* How long it takes to earn the CPU time of a usual round. The host gets the rest of the limit. */
static uint64_t rest_for_limit(struct watch *watch)
{
    double percent = watch->settings->sampling.cpu_limit;
    if (percent <= 0)
        return 0;
    uint64_t cpu_time = pk_now(CLOCK_THREAD_CPUTIME_ID);
    uint64_t cost = cpu_time - (watch->cpu_time ?: cpu_time);
    watch->cpu_time = cpu_time;
    watch->round_cost += cost / INTERVAL_SMOOTHING - watch->round_cost / INTERVAL_SMOOTHING;
    return (uint64_t)((double)watch->round_cost * 100 / (percent * SHARE_OF_LIMIT));
}

/* The times vary at random, so that they cannot keep step with a program's own rhythm. */
static uint64_t next_round(struct watch *watch, uint64_t planned, uint64_t began)
{
    uint64_t period = watch->is_sampling ? watch->settings->period / watch->stride : LONGEST_PERIOD;
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    uint64_t next = planned + period / 2 + pk_hash(&now, sizeof now) % period;
    /* A round that takes long leaves the target as much time again. */
    next = PK_MAX(next, now + PK_MAX(now - began, period / 4));
    uint64_t rest = rest_for_limit(watch);
    if (!rest)
        return next;
    rest = rest / 2 + pk_hash(&now, sizeof now) % rest;
    watch->was_limited |= now + rest > next;
    return PK_MAX(next, now + rest);
}

void watch_run(pk_helper *helper)
{
    const struct settings *settings = helper->context;
    struct watch watch = {.helper = helper,
                          .settings = settings,
                          .stride = (settings->period - 1) / LONGEST_PERIOD + 1,
                          .interval = settings->period};
    helper->tracer.context = &watch;
    helper->tracer.stopped = on_stop;
    helper->tracer.resumed = on_resume;
    ask_for_punctuality();
    family_begin(&watch);
    uint64_t planned = pk_now(CLOCK_MONOTONIC), previous = planned;
    for (enum pk_order order; (order = pk_helper_current_order(helper)) != PK_ORDER_END;) {
        uint64_t began = pk_now(CLOCK_MONOTONIC);
        if (order == PK_ORDER_SAMPLE && !watch.is_sampling) {
            begin_sampling(&watch);
            planned = began;
        } else if (order == PK_ORDER_PAUSE && watch.is_sampling) {
            end_sampling(&watch);
        } else if (watch.is_sampling) {
            watch.interval += (began - previous) * watch.stride / INTERVAL_SMOOTHING;
            watch.interval -= watch.interval / (INTERVAL_SMOOTHING + 1);
        }
        make_round(&watch);
        previous = began;
        pk_helper_has_obeyed(helper, order);
        pk_helper_sleep(helper, planned = next_round(&watch, planned, began));
    }
    family_clear(&watch);
}
