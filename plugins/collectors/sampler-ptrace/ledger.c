#include "sampler/waited.h"
#include "watch.h"

enum {
    /* A sample makes up for this part of what the earlier ones weighed too much or too little. */
    CORRECTION = 4,
    /* Samples may be ahead of the truth by this part of it, and by this many intervals. */
    ADVANCE_SHARE = 64,
    ADVANCE_INTERVALS = 4
};

void tell(struct watch *watch, const struct thread *thread, pk_message message, const void *bytes)
{
    message.pid = thread->task.pid;
    message.tid = thread->task.tid;
    message.cpu = thread->cpu;
    message.time = message.time ?: watch_now(watch);
    bool is_sample = message.kind == MESSAGE_RAN || message.kind == MESSAGE_WAITED;
    if (watch->must_wait_for_room)
        pk_helper_await_room(watch->helper, message.size);
    if (!pk_helper_send(watch->helper, message, bytes, is_sample))
        watch->lost[message.kind == MESSAGE_RAN]++;
}

void tell_watermark(struct watch *watch, uint64_t time)
{
    for (uint32_t of_samples = 0; of_samples < PK_COUNT_OF(watch->lost); of_samples++) {
        pk_message loss = {.kind = MESSAGE_LOST,
                           .flags = of_samples,
                           .time = watch_now(watch),
                           .value = watch->lost[of_samples]};
        if (loss.value && pk_helper_send(watch->helper, loss, NULL, !watch->must_wait_for_room))
            watch->lost[of_samples] = 0;
    }
    watch->watermark = time;
    pk_helper_send(watch->helper, (pk_message){.kind = MESSAGE_WATERMARK, .time = time}, NULL,
                   true);
}

void ledger_open(struct thread *thread, uint64_t since)
{
    struct ledger *ledger = &thread->ledger;
    *ledger = (struct ledger){.since = since,
                              .ran_before = thread->times.ran,
                              .ran = thread->times.ran,
                              .queued = thread->times.queued,
                              .run = {ledger->run.rows, 0, ledger->run.capacity},
                              .wait = {ledger->wait.rows, 0, ledger->wait.capacity}};
}

static uint64_t cpu_time(struct thread *thread)
{
    thread->ledger.ran = PK_MAX(thread->ledger.ran, thread->times.ran);
    return thread->ledger.ran - thread->ledger.ran_before;
}

/* ---- Waits: all the time in which a thread did not run ---- */

static uint64_t untold_wait(const struct watch *watch, struct thread *thread)
{
    uint64_t observed = watch_now(watch) - thread->ledger.since;
    return observed - PK_MIN(observed, cpu_time(thread) + thread->ledger.waited);
}

static void tell_wait(struct watch *watch, struct thread *thread, uint64_t length,
                      const pk_bytes *snapshot, uint32_t flags)
{
    if (!length || !watch->settings->sampling.offcpu)
        return;
    thread->ledger.waited += length;
    thread->ledger.queued = thread->times.queued;
    pk_message message = {.size = snapshot->count,
                          .kind = MESSAGE_WAITED,
                          .flags = flags | (snapshot->count ? 0 : PK_WAITED_NO_SAMPLE),
                          .value = length};
    tell(watch, thread, message, snapshot->rows);
}

static uint64_t untold_queueing(const struct watch *watch, struct thread *thread)
{
    uint64_t queued = thread->times.queued - PK_MIN(thread->ledger.queued, thread->times.queued);
    uint64_t untold = untold_wait(watch, thread);
    return PK_MIN(queued, untold);
}

/* Earlier waits for a CPU are no part of it. */
void ledger_begin_wait(struct watch *watch, struct thread *thread)
{
    uint64_t queued = untold_queueing(watch, thread);
    if (queued >= watch->interval / watch->stride)
        tell_wait(watch, thread, queued, &thread->ledger.run, 0);
}

void ledger_end_wait(struct watch *watch, struct thread *thread)
{
    struct ledger *ledger = &thread->ledger;
    if (ledger->is_waiting) {
        tell_wait(watch, thread, untold_wait(watch, thread), &ledger->wait, 0);
        ledger->has_slept = false;
    }
    ledger->is_waiting = false;
    cpu_time(thread);
}

/* A wait for a CPU belongs where the thread runs, and a sleep where it was last seen asleep. */
static void tell_unseen_waits(struct watch *watch, struct thread *thread, uint64_t least)
{
    struct ledger *ledger = &thread->ledger;
    uint64_t untold = untold_wait(watch, thread);
    uint64_t queued = ledger->has_slept ? untold_queueing(watch, thread) : untold;
    untold = PK_MAX(untold, queued);
    if (untold < least)
        return;
    if (ledger->wait.count || !least) {
        tell_wait(watch, thread, untold - queued, &ledger->wait, 0);
        ledger->has_slept = false;
    }
    tell_wait(watch, thread, queued, &ledger->run, 0);
}

/* ---- Time on a CPU ---- */

static void tell_run(struct watch *watch, struct thread *thread, uint64_t weight)
{
    struct ledger *ledger = &thread->ledger;
    ledger->charged += weight;
    watch->totals.charged += weight;
    pk_message message = {.size = ledger->run.count, .kind = MESSAGE_RAN, .value = weight};
    if (weight && !ledger->is_left_out)
        tell(watch, thread, message, ledger->run.rows);
}

/*
 * A thread that is found on a CPU stands for one interval. If it weighed all of the time since its
 * last sample, a short burst would get the end of the burst before it. So weights stay near the
 * interval, and are only steered towards the kernel's count.
 */
void ledger_charge_run(struct watch *watch, struct thread *thread, bool are_times_exact)
{
    struct ledger *ledger = &thread->ledger;
    if (are_times_exact) {
        ledger_end_wait(watch, thread);
        tell_unseen_waits(watch, thread, watch->interval);
    }
    int64_t interval = (int64_t)watch->interval, ran = (int64_t)cpu_time(thread);
    int64_t owed = ran - (int64_t)ledger->charged;
    int64_t most = owed + PK_MIN(ran / ADVANCE_SHARE, ADVANCE_INTERVALS * interval);
    int64_t weight = PK_MIN(interval + (owed - interval) / CORRECTION, most);
    ledger->first_run = ledger->first_run ?: (uint64_t)ran;
    ledger->last_run = (uint64_t)ran;
    ledger->sampled_at = watch->round;
    tell_run(watch, thread, (uint64_t)PK_MAX(weight, 0));
}

void ledger_excuse_run(struct thread *thread)
{
    struct ledger *ledger = &thread->ledger;
    ledger->ran_before += thread->times.ran - PK_MIN(thread->times.ran, ledger->ran);
    cpu_time(thread);
}

/*
 * A thread's count ends with it. One that was running went on for half an interval, on average. It
 * gets what its first sample lacked of a whole one, which also makes up for the threads that lived
 * and died between two rounds.
 */
static void estimate_last_run(const struct watch *watch, struct thread *thread)
{
    struct ledger *ledger = &thread->ledger;
    uint64_t unseen = watch->interval - PK_MIN(ledger->first_run, watch->interval);
    /* Rounds can fall in step with short threads. Their process's count limits the error. */
    if (thread->task.tid != thread->task.pid)
        unseen = PK_MIN(unseen, totals_room(watch));
    ledger->ran = PK_MAX(ledger->ran, ledger->ran_before + ledger->last_run + unseen);
}

void ledger_close(struct watch *watch, struct thread *thread, bool has_ended)
{
    struct ledger *ledger = &thread->ledger;
    if (has_ended && watch->stride == 1 && ledger->first_run &&
        ledger->sampled_at + 1 >= watch->round)
        estimate_last_run(watch, thread);
    uint64_t ran = cpu_time(thread);
    bool goes_on = ledger->is_waiting && !has_ended;
    if (!ledger->is_waiting && (!thread->was_on_cpu || ledger->has_slept))
        tell_unseen_waits(watch, thread, 0);
    else if (!goes_on)
        ledger_end_wait(watch, thread);
    /* A sample ends a wait, so the rest of the CPU time comes between two parts of it. */
    if (goes_on && ran > ledger->charged)
        tell_wait(watch, thread, untold_wait(watch, thread), &ledger->wait, 0);
    tell_run(watch, thread, ran - PK_MIN(ran, ledger->charged));
    if (goes_on)
        tell_wait(watch, thread, untold_wait(watch, thread), &ledger->wait, PK_WAITED_GOES_ON);
}
