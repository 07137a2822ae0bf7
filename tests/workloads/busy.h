/* Burning a known amount of CPU time, however loaded the machine is. */
#ifndef BUSY_H
#define BUSY_H

#include <time.h>

#define NOT_INLINED __attribute__((noinline))

static inline double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A macro, so that the samples land in the function that uses it. */
#define BUSY_FOR(seconds)                                                      \
    for (double end_ = thread_seconds() + (seconds); thread_seconds() < end_;) \
        for (volatile int turn_ = 0; turn_ < 400000; turn_ = turn_ + 1)        \
    continue

#endif
