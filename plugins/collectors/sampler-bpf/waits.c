#include "waits.h"

void waits_add(pk_batch *batch, const pk_record *header, pk_waited told)
{
    if (!told.nanoseconds)
        return;
    pk_waited *waited = pk_batch_allocate(batch, sizeof *waited);
    *waited = told;
    pk_custom_record record = {{sizeof record, PK_RECORD_CUSTOM, header->time, header->pid,
                                header->tid, .cpu = header->cpu},
                               PK_WAITED,
                               {waited, sizeof *waited, 1}};
    pk_batch_add(batch, &record.header);
}

void waits_add_rest(pk_batch *batch, const pk_record *header, struct untold_waits waits,
                    bool goes_on)
{
    waits_add(batch, header,
              (pk_waited){waits.short_sum, PK_WAITED_NO_SAMPLE | PK_WAITED_SUM,
                          .runnable = waits.runnable});
    waits_add(
        batch, header,
        (pk_waited){waits.lost, .flags = PK_WAITED_NO_SAMPLE | (goes_on ? PK_WAITED_GOES_ON : 0)});
}

void waits_add_record(pk_batch *batch, const pk_record *header, const struct wait_record *record)
{
    static const char *const contexts[] = {
        [WAKER_TIMER] = "timer", [WAKER_SOFTIRQ] = "softirq", [WAKER_INTERRUPT] = "interrupt"};
    const struct waker *waker = &record->waker;
    pk_waited told = {record->kind == WAIT_WAKES ? 1 : record->waits.short_sum,
                      (record->kind == WAIT_SUM ? PK_WAITED_SUM : 0) |
                          (record->kind == WAIT_WAKES ? PK_WAITED_WAKES : 0) |
                          (waker->kind == WAKER_NONE ? PK_WAITED_PREEMPTED : 0),
                      record->waits.runnable, .wakeup = {waker->sleeper, waker->number}};
    if (waker->kind >= WAKER_THREAD && waker->kind <= WAKER_INTERRUPT)
        snprintf(told.waker, sizeof told.waker, "%.15s",
                 waker->kind == WAKER_THREAD ? waker->comm : contexts[waker->kind]);
    waits_add(batch, header, told);
}
