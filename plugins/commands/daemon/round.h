/*
 * One run of a daemon's pipeline. It has a process of its own, so a plugin that crashes or leaks
 * costs that round alone.
 */
#ifndef DAEMON_ROUND_H
#define DAEMON_ROUND_H

#include "daemon.h"

struct round_plan {
    pk_pipeline *pipeline;
    uint64_t duration;
};

/* Both log their errors, and return the status that a plain run would exit with. */
int round_check(struct daemon *daemon, const struct round_plan *plan);
int round_run(struct daemon *daemon, const struct round_plan *plan);

#endif
