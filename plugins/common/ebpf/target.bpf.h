/* Which threads a BPF program is to observe. */
#ifndef PLUGINS_COMMON_EBPF_TARGET_BPF_H
#define PLUGINS_COMMON_EBPF_TARGET_BPF_H

#include "ebpf/kernel_types.bpf.h"
#include "ebpf/shared.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

enum {
    CGROUP_DEPTH = 32
};

/* The pids or tids of the target. The plugin sets the size. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, __s32);
    __type(value, __u8);
} target_ids SEC(".maps");

PK_INLINE bool is_in_cgroup(const struct target *target, struct task_struct *task)
{
    struct cgroup *cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);
#pragma clang loop unroll(disable)
    for (int level = 0; level < CGROUP_DEPTH && cgroup; level++) {
        if (BPF_CORE_READ(cgroup, kn, id) == target->cgroup_id)
            return true;
        cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
    }
    return false;
}

/* A thread's id in the pid namespace of that depth. */
PK_INLINE __s32 id_at(__u64 level, struct task_struct *task)
{
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    __s32 id = 0;
    if (BPF_CORE_READ(pid, level) >= level)
        bpf_probe_read_kernel(&id, sizeof id,
                              (const char *)&pid->numbers[0] +
                                  level * bpf_core_type_size(struct upid));
    return id;
}

/* The rest are for iterators, which run in the plugin's own process. */
PK_INLINE __u64 own_level(void)
{
    return bpf_get_current_task_btf()->thread_pid->level;
}

PK_INLINE __s32 id_of(struct task_struct *task)
{
    return id_at(own_level(), task);
}

PK_INLINE bool is_target(const struct target *target, struct task_struct *task)
{
    if (target->kind == TARGET_CGROUP)
        return is_in_cgroup(target, task);
    __s32 id = id_of(target->kind == TARGET_THREADS ? task : task->group_leader);
    return target->kind == TARGET_SYSTEM || bpf_map_lookup_elem(&target_ids, &id);
}

#endif
