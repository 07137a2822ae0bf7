/*
 * One run of a daemon's pipeline. It has a process of its own, so a plugin that crashes or leaks
 * costs that round alone.
 */
#ifndef CORE_DAEMON_ROUND_H
#define CORE_DAEMON_ROUND_H

#include "daemon/spool.h"
#include "run/run.h"

struct round_plan {
    struct document *document; /* only the round's process changes it */
    struct loader *loader;
    const struct run_options *options;
    uint64_t duration;
};

/* Both log their errors, and return the status that a plain run would exit with. */
int round_check(const struct round_plan *plan, const struct spool *spool);
int round_run(const struct round_plan *plan, const struct spool *spool);

#endif
