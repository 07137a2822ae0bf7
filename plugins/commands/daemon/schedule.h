/*
 * When a daemon's rounds start: once in each interval, at a random moment that lets the round end
 * within it. Intervals are counted from the daemon's start, so nothing drifts.
 */
#ifndef DAEMON_SCHEDULE_H
#define DAEMON_SCHEDULE_H

#include <stdint.h>

struct schedule {
    uint64_t interval;
    uint64_t next_interval; /* when it begins */
    unsigned short random[3];
};

struct turn {
    uint64_t start;
    uint64_t offset; /* of the start in its interval */
    uint64_t missed; /* intervals that had already passed */
};

/* Limits that a user gives can be centuries. */
static inline uint64_t time_after(uint64_t time, uint64_t span)
{
    return span > UINT64_MAX - time ? UINT64_MAX : time + span;
}

void schedule_init(struct schedule *schedule, uint64_t now, uint64_t interval, uint64_t seed);
struct turn schedule_next(struct schedule *schedule, uint64_t now, uint64_t duration);

#endif
