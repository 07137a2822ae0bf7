#include "ptrace/hold.h"

#include "ptrace/call_rules.h"
#include "ptrace/helper.h"

#define STOP_LIMIT (200 * PK_MILLISECOND)
#define HOLD_LIMIT (2 * PK_SECOND)

enum {
    POLL_MICROSECONDS = 200
};

static void on_stop(void *context, int32_t tid, const pk_registers *registers)
{
    (void)tid, (void)registers;
    pk_helper *helper = context;
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + HOLD_LIMIT;
    pk_helper_has_obeyed(helper, PK_ORDER_SAMPLE);
    while (pk_helper_current_order(helper) == PK_ORDER_SAMPLE && pk_now(CLOCK_MONOTONIC) < deadline)
        usleep(POLL_MICROSECONDS);
}

static bool interrupt(pk_tracer *tracer, pk_task *task)
{
    pk_task_place place;
    if (pk_read_place(task, &place) != 0)
        return pk_tracer_interrupt(tracer, task, NULL) == 0;
    return pk_may_stop_in(task, &place.call) && pk_tracer_interrupt(tracer, task, &place) == 0;
}

static void hold(pk_helper *helper)
{
    helper->tracer.context = helper;
    helper->tracer.stopped = on_stop;
    int32_t pid = *PK_ROW(int32_t, helper->target->pids, 0);
    pk_helper_has_obeyed(helper, PK_ORDER_PAUSE);
    pk_helper_sleep(helper, UINT64_MAX / 2);
    uint64_t deadline = pk_now(CLOCK_MONOTONIC) + STOP_LIMIT;
    if (interrupt(&helper->tracer, &(pk_task){.pid = pid, .tid = pid}))
        while (helper->tracer.tracees.count && pk_now(CLOCK_MONOTONIC) < deadline)
            pk_tracer_wait(&helper->tracer, deadline);
}

pk_hold *pk_hold_begin(const pk_target *target)
{
    pk_helper *helper = PK_NEW(pk_helper);
    *helper = (pk_helper){.run = hold, .target = target};
    pk_error_destroy(pk_helper_start(helper) ?: pk_helper_order(helper, PK_ORDER_SAMPLE));
    return helper;
}

void pk_hold_release(pk_hold *helper)
{
    if (helper)
        pk_helper_end(helper);
    free(helper);
}
