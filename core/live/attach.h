/* Finding the processes or the cgroup that a target names. */
#ifndef CORE_LIVE_ATTACH_H
#define CORE_LIVE_ATTACH_H

#include "pipeline/target.h"

struct target {
    pk_target shared;
    pk_ids pids;
    char *cgroup;
};

/* Finds the processes or the cgroup, waiting for a name if asked to. Launches nothing. */
pk_error *target_find(struct target *target, const struct target_plan *plan);
void target_deinit(struct target *target);

/* Whether every process or thread that it attached to has ended. */
bool target_is_gone(const struct target *target);

#endif
