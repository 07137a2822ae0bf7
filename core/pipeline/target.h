/* A pipeline's `target` section. */
#ifndef CORE_PIPELINE_TARGET_H
#define CORE_PIPELINE_TARGET_H

#include "base/system.h"
#include "config/settings.h"
#include "model/selection.h"

#include <profkit/collector.h>

struct target_plan {
    struct settings settings;
    pk_array command; /* const char * */
    pk_array pids;    /* int32_t, as are the next two */
    pk_array tids;
    pk_array cpus;
    const char *name;
    const char *cgroup;
    bool system;
    clockid_t clock;
};

extern const pk_array TARGET_OPTIONS;

/* `section` may be NULL. Also sets whom the selection excludes. */
pk_error *target_read(struct target_plan *plan, const struct node *section, const char *place,
                      pk_arena *arena, struct selection *selection);

/* Whether it observes what is there already. A command then only sets the duration. */
bool target_is_running(const struct target_plan *plan);

/* Whether it says what to observe. */
bool target_is_given(const struct target_plan *plan);

#endif
