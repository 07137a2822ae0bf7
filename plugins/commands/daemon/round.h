/*
 * One run of a daemon's pipeline. It has a process of its own, so a plugin that crashes or leaks
 * costs that round alone.
 */
#ifndef DAEMON_ROUND_H
#define DAEMON_ROUND_H

#include "job.h"
#include "spool.h"

#include <profkit/command.h>

struct round_plan {
    pk_pipeline *pipeline;
    uint64_t duration;
    uint64_t length; /* of all collecting, with the target's delay and repeats */
    uint64_t limit;  /* on the time beyond that */
};

struct round {
    struct job job;
    char *stem; /* stays until the next start; the owner frees the last */
    bool is_check;
    bool was_stopped; /* the deadline is that of round_stop */
    uint64_t limit;
    uint64_t due;      /* when collecting should be over */
    uint64_t deadline; /* when round_poll must be called at the latest */
};

enum round_state {
    ROUND_RUNNING,
    ROUND_SUCCEEDED, /* unless it was a check, its files wait for spool_publish */
    ROUND_FAILED,
    ROUND_MISTAKEN, /* the pipeline is wrong */
    ROUND_DIED      /* it crashed, or had to be ended */
};

/* A check collects nothing, as in `profkit check`. */
pk_error *round_start(struct round *round, const struct spool *spool, const struct round_plan *plan,
                      bool is_check);

/* Asks it to write what it has, and gives it this long at most. */
void round_stop(struct round *round, uint64_t grace);

/* Holds it to its deadline, and logs why it failed. Call it until it is no longer running. */
enum round_state round_poll(struct round *round, const struct spool *spool);

#endif
