/*
 * A thread that lives for less than an interval may never be seen. But the kernel adds its time to
 * its process's, and that to the parent's which waits for it, so the sum of the family is known.
 */
#include "watch.h"

#define READING_INTERVAL (10 * PK_MILLISECOND)

enum {
    /* A smaller gap is the noise of the estimates. */
    LEAST_MISSING_SHARE = 50,
    LEAST_MISSING_INTERVALS = 2
};

static void read_process(struct process *process, struct thread *thread)
{
    clockid_t clock;
    struct timespec own;
    pk_task_stat stat;
    if (clock_getcpuclockid(process->pid, &clock) != 0 || clock_gettime(clock, &own) != 0 ||
        !pk_read_stat(&thread->task, &stat))
        return;
    process->cpu_time = (uint64_t)own.tv_sec * PK_SECOND + (uint64_t)own.tv_nsec +
                        (process->has_foreign_children ? 0 : stat.children_time);
}

/* Parents come first, so a child that is waited for meanwhile is missed and not counted twice. */
static uint64_t read_family(struct watch *watch)
{
    uint64_t sum = watch->totals.of_ended_roots, reading = ++watch->totals.readings;
    PK_EACH (thread, &watch->threads) {
        struct process *process = (*thread)->process;
        if ((*thread)->has_ended || process->read_in == reading)
            continue;
        process->read_in = reading;
        if (!process->is_root)
            process->cpu_time = 0;
        read_process(process, *thread);
        sum += process->cpu_time;
    }
    return sum;
}

void totals_open(struct watch *watch)
{
    struct totals *totals = &watch->totals;
    totals->charged = 0;
    totals->first = totals->most = watch->settings->inherits ? read_family(watch) : 0;
}

void totals_update(struct watch *watch)
{
    struct totals *totals = &watch->totals;
    uint64_t began = pk_now(CLOCK_MONOTONIC);
    if (!watch->settings->inherits || began < totals->next_reading)
        return;
    uint64_t sum = read_family(watch);
    totals->most = PK_MAX(totals->most, sum);
    totals->next_reading = began + READING_INTERVAL + 10 * (pk_now(CLOCK_MONOTONIC) - began);
}

uint64_t totals_room(const struct watch *watch)
{
    const struct totals *totals = &watch->totals;
    uint64_t truth = totals->most - totals->first;
    uint64_t limit = truth + truth / LEAST_MISSING_SHARE + READING_INTERVAL;
    return watch->settings->inherits ? limit - PK_MIN(limit, totals->charged) : UINT64_MAX;
}

void totals_close(struct watch *watch)
{
    const struct totals *totals = &watch->totals;
    uint64_t truth = totals->most - totals->first;
    uint64_t missing = truth - PK_MIN(truth, totals->charged);
    if (missing > truth / LEAST_MISSING_SHARE &&
        missing > LEAST_MISSING_INTERVALS * PK_MIN(watch->interval, READING_INTERVAL))
        tell(watch, &(struct thread){.task = totals->root, .cpu = -1},
             (pk_message){.kind = MESSAGE_UNSEEN, .value = missing}, NULL);
}
