#include "live/attach.h"

#include "base/proc.h"
#include "live/signals.h"
#include "support/log.h"

enum {
    NAME_POLL_MILLISECONDS = 10,
    RESTART_POLL_MILLISECONDS = 1
};

static pk_error *find_by_name(const struct target_plan *plan, pk_ids *pids)
{
    uint64_t limit = (uint64_t)setting_integer(&plan->settings, "wait-limit");
    bool restart = setting_integer(&plan->settings, "restart");
    bool wait = limit || restart || setting_integer(&plan->settings, "wait");
    PK_AUTO(pk_proc_lookout_clear) pk_proc_lookout lookout = {.name = plan->name};
    uint64_t deadline = limit ? pk_now(CLOCK_MONOTONIC) + limit : UINT64_MAX;
    for (bool first = true;; first = false) {
        if (restart)
            pk_proc_find_new(&lookout, pids);
        else
            pk_proc_find_named(plan->name, pids);
        if (pids->count)
            return NULL;
        if (!wait)
            return pk_fail("no process is named '%s'; --wait waits for one to start", plan->name);
        if (signals_stop_requests() || pk_now(CLOCK_MONOTONIC) > deadline)
            return pk_fail("no process named '%s' started", plan->name);
        if (first)
            log_write(PK_LOG_HINT, "waiting for a %sprocess named '%s'", restart ? "new " : "",
                      plan->name);
        signals_wait(restart ? RESTART_POLL_MILLISECONDS : NAME_POLL_MILLISECONDS);
    }
}

static pk_error *check_alive(pk_array ids, const char *kind)
{
    PK_EACH_ROW (int32_t, id, ids)
        if (!pk_proc_is_alive(*id, true))
            return pk_fail("there is no %s %d", kind, *id);
    return NULL;
}

/* Collectors follow the children that start from now on, but not those that are there. */
static void consider_descendants(pk_ids *pids, bool wanted)
{
    PK_AUTO_VECTOR pk_ids family = {0};
    pk_append(&family, pids->rows, pids->count);
    pk_proc_add_descendants(&family);
    uint32_t left_out = 0;
    for (uint32_t i = pids->count; i < family.count; i++) {
        if (family.rows[i] == getpid() || !pk_proc_is_alive(family.rows[i], true))
            continue;
        if (wanted)
            pk_push(pids, family.rows[i]);
        else
            left_out++;
    }
    if (left_out)
        log_write(PK_LOG_HINT,
                  "the target has started %u other process%s; --descendants observes %s too",
                  left_out, left_out == 1 ? "" : "es", left_out == 1 ? "it" : "them");
}

pk_error *target_find(struct target *target, const struct target_plan *plan)
{
    *target = (struct target){.shared = {
                                  .size = sizeof(pk_target),
                                  .flags = plan->system ? PK_TARGET_SYSTEM : 0,
                                  .tids = plan->tids,
                                  .cpus = plan->cpus,
                                  .clock = plan->clock,
                              }};
    if (setting_integer(&plan->settings, "paused") || setting_integer(&plan->settings, "delay"))
        target->shared.flags |= PK_TARGET_PAUSED;
    if (setting_integer(&plan->settings, "restart"))
        target->shared.flags |= PK_TARGET_JUST_STARTED;
    if (plan->command.count && !target_is_running(plan))
        target->shared.flags |= PK_TARGET_LAUNCHED;

    pk_error *error =
        plan->tids.count ? check_alive(plan->tids, "thread") : check_alive(plan->pids, "process");
    pk_append(&target->pids, plan->pids.rows, plan->pids.count);
    if (plan->name)
        error = find_by_name(plan, &target->pids);
    if (!error && target->pids.count) {
        consider_descendants(&target->pids, setting_integer(&plan->settings, "descendants"));
        target->shared.pids = PK_ARRAY_OF(&target->pids);
    }
    if (plan->cgroup) {
        error = pk_proc_find_cgroup(plan->cgroup, &target->cgroup);
        target->shared.cgroup = target->cgroup;
    }
    return error;
}

void target_deinit(struct target *target)
{
    pk_vector_clear(&target->pids);
    free(target->cgroup);
}

bool target_is_gone(const struct target *target)
{
    bool whole = !target->shared.tids.count;
    pk_array ids = whole ? target->shared.pids : target->shared.tids;
    PK_EACH_ROW (int32_t, id, ids)
        if (pk_proc_is_alive(*id, whole))
            return false;
    return ids.count > 0;
}
