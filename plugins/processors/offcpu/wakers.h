/* Keeps the stack of each wakeup until the wait that it ends is told. */
#ifndef PROFKIT_OFFCPU_WAKERS_H
#define PROFKIT_OFFCPU_WAKERS_H

#include "base/table.h"
#include "sampler/waited.h"

#include <profkit/sample.h>

#define PREEMPTED ((pk_waker){.name = "[preempted]"})

struct wakers {
    PK_TABLE(struct last_wakeup {
        uint32_t key; /* its sleeper */
        uint32_t number;
        int32_t tid;
        uint32_t stack;
    }) wakeups;
    char name[sizeof "[woken by ]" + PK_WAKER_NAME_SIZE];
};

void wakers_add(struct wakers *wakers, pk_wakeup wakeup, const pk_sample *sample);

/* Its name lasts until the next call. */
pk_waker wakers_find(struct wakers *wakers, const pk_waited *waited);

#endif
