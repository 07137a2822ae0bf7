#include "wakers.h"

#include <stdio.h>

void wakers_add(struct wakers *wakers, pk_wakeup wakeup, const pk_sample *sample)
{
    if (wakeup.sleeper)
        *pk_table_put(&wakers->wakeups, &wakeup.sleeper, NULL) =
            (struct last_wakeup){wakeup.sleeper, wakeup.number, sample->header.tid, sample->stack};
}

pk_waker wakers_find(struct wakers *wakers, const pk_waited *waited)
{
    if (waited->flags & PK_WAITED_PREEMPTED)
        return PREEMPTED;
    if (!*waited->waker)
        return (pk_waker){0};
    snprintf(wakers->name, sizeof wakers->name, "[woken by %.*s]", PK_WAKER_NAME_SIZE,
             waited->waker);
    const struct last_wakeup *last = pk_table_find(&wakers->wakeups, &waited->wakeup.sleeper);
    if (!last || last->number != waited->wakeup.number)
        return (pk_waker){.name = wakers->name};
    return (pk_waker){wakers->name, last->tid, last->stack};
}
