/*
 * perf_event gives the stack of a wait when the wait begins, so it has none for a thread that is
 * asleep already. This gets those through ptrace, where that is allowed.
 */
#ifndef PLUGINS_COMMON_PTRACE_SLEEPERS_H
#define PLUGINS_COMMON_PTRACE_SLEEPERS_H

#include "perf_event/engine.h"

/* A command that has yet to run is asleep too, but in profkit's own code. */
static inline bool pk_may_have_sleepers(const pk_engine *engine, const pk_target *target)
{
    if (!engine->sampling.offcpu)
        return false;
    if (target->flags & PK_TARGET_LAUNCHED)
        return target->flags & PK_TARGET_PAUSED;
    return target->pids.count || target->tids.count;
}

/* Starts an open engine as pk_engine_start() does, and emits the waits that are under way. */
pk_error *pk_start_with_sleepers(pk_engine *engine, const pk_target *target);

#endif
