/*
 * Times each wait of the target's threads. A stack is taken as a wait ends: its length is known by
 * then, so short waits can be summed, and the thread has not yet changed its stack.
 */
#ifndef PLUGINS_COLLECTORS_SAMPLER_BPF_WAITS_BPF_H
#define PLUGINS_COLLECTORS_SAMPLER_BPF_WAITS_BPF_H

#include "copy.bpf.h"
#include "ebpf/target.bpf.h"

enum {
    LONG_WAIT = 100000, /* ns; one this long always has its own stack */
    /* A shorter one has too, after this long without a record. Otherwise it is summed up to this.
     */
    RECORD_INTERVAL = 1000000,
    LONG_AGO = 1,      /* the processor cuts a wait to the time that was observed */
    CAPTURING_COST = 4 /* of a byte that a recipe copies, against one of a stack */
};

/* Only the threads of the target have one. */
struct waiter {
    __u64 left_at;  /* 0 while it is on a CPU */
    __u64 woken_at; /* since when it only lacks a CPU; or 0 */
    __u64 told_at;
    __u64 stack_cost; /* for how long it must run or wait to pay for a copy of its stack */
    struct untold_waits waits;
    struct waker waker;
    bool is_held; /* it is the command, and has yet to exec */
};

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct waiter);
} waiters SEC(".maps");

/* One thread's wait begins at the very time at which the next one's ends. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u64);
} switch_times SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __type(key, __u32);
    __type(value, __u32);
} wait_outputs SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct thread_state);
} listed_thread SEC(".maps");

PK_INLINE struct waiter *waiter_of(struct task_struct *task, bool create)
{
    return bpf_task_storage_get(&waiters, task, 0, create ? BPF_LOCAL_STORAGE_GET_F_CREATE : 0);
}

PK_INLINE void *first_of(void *map)
{
    __u32 key = 0;
    return bpf_map_lookup_elem(map, &key);
}

/* ---- At each switch ---- */

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
    __u64 *now = first_of(&switch_times);
    if (!now || !settings.times_waits)
        return 0;
    *now = bpf_ktime_get_ns();
    struct task_struct *task = (struct task_struct *)arguments[1];
    struct waiter *waiter = waiter_of(task, false);
    if (waiter && !waiter->is_held) {
        bool is_preempted = (bool)arguments[0] || task->__state == TASK_RUNNING;
        waiter->left_at = *now;
        waiter->woken_at = is_preempted ? *now : 0;
        waiter->waker = (struct waker){.kind = is_preempted ? WAKER_NONE : WAKER_UNKNOWN};
        waiter->waits.switches++;
    }
    return 0;
}

PK_INLINE bool send_wait(void *context, struct wait_record *record)
{
    return bpf_perf_event_output(context, &wait_outputs, BPF_F_CURRENT_CPU, record,
                                 sizeof *record) == 0;
}

PK_INLINE __u64 cost_of_copy(const struct spans *spans)
{
    const struct stored_recipe *stored = current_recipe();
    return (size_of(spans) + (stored ? stored->last_captured * CAPTURING_COST : 0)) * NS_FOR_A_BYTE;
}

PK_INLINE void tell_wait(void *context, struct waiter *waiter, __u64 length, __u64 runnable,
                         __u32 kind)
{
    struct wait_record record = {
        {length, runnable, 0, waiter->waits.switches}, waiter->told_at, kind, waiter->waker};
    struct spans spans = {0};
    find_current_spans(&spans, settings.stack_limit);
    waiter->stack_cost = cost_of_copy(&spans);
    if (send_copy(context, CHANNEL_WAITS, spans.rows, 1) && send_wait(context, &record))
        waiter->waits.switches = 0;
    else
        waiter->waits.lost += length;
}

/* Threads may be moved into a cgroup and out of it at any time. */
PK_INLINE struct waiter *current_waiter(void *context, __u64 now)
{
    struct task_struct *task = bpf_get_current_task_btf();
    bool is_cgroup = settings.target.kind == TARGET_CGROUP;
    if (is_cgroup && is_in_cgroup(&settings.target, task))
        return waiter_of(task, true);
    struct waiter *waiter = waiter_of(task, false);
    if (!is_cgroup || !waiter)
        return waiter;
    struct wait_record record = {waiter->waits, now, .kind = WAIT_LEFT};
    record.waits.lost += waiter->left_at && now > waiter->left_at ? now - waiter->left_at : 1;
    send_wait(context, &record);
    bpf_task_storage_delete(&waiters, task);
    return 0;
}

PK_INLINE __u64 larger(__u64 a, __u64 b)
{
    return a > b ? a : b;
}

PK_INLINE __u64 record_interval(const struct waiter *waiter)
{
    return larger(RECORD_INTERVAL, 2 * waiter->stack_cost);
}

/* Whether a wait that has lasted until now gets a record of its own. */
PK_INLINE bool is_told_alone(const struct waiter *waiter, __u64 now)
{
    return now >= waiter->left_at + larger(LONG_WAIT, waiter->stack_cost) ||
           now - waiter->told_at >= record_interval(waiter);
}

PK_INLINE int end_wait(void *context)
{
    const __u64 *now = first_of(&switch_times);
    struct waiter *waiter = now && settings.times_waits ? current_waiter(context, *now) : 0;
    if (!now || !waiter || !waiter->left_at)
        return 0;
    __u64 length = *now > waiter->left_at ? *now - waiter->left_at : 1;
    __u64 runnable = waiter->woken_at && *now > waiter->woken_at ? *now - waiter->woken_at : 0;
    __u32 kind = is_told_alone(waiter, *now) ? WAIT_ONE : WAIT_SUM;
    waiter->left_at = 0;
    if (kind == WAIT_SUM) {
        /* A full sum waits for one more wait, whose waker is then known to be wanted. */
        bool is_full = waiter->waits.short_sum >= record_interval(waiter);
        length = waiter->waits.short_sum += length;
        runnable = waiter->waits.runnable += runnable;
        if (!is_full)
            return 0;
        waiter->waits.short_sum = waiter->waits.runnable = 0;
    }
    waiter->told_at = *now;
    tell_wait(context, waiter, length, runnable, kind);
    return 0;
}

/* Linux 6.16 and later have the first. */
SEC("tp_btf/sched_exit_tp")
int on_return(void *context)
{
    return end_wait(context);
}

SEC("kprobe")
int on_return_by_kprobe(void *context)
{
    return end_wait(context);
}

/* ---- As threads begin and end ---- */

SEC("tp_btf/task_newtask")
int on_new_thread(__u64 *arguments)
{
    if (!settings.target.inherits || !waiter_of(bpf_get_current_task_btf(), false))
        return 0;
    struct waiter *waiter = waiter_of((struct task_struct *)arguments[0], true);
    if (waiter)
        waiter->left_at = waiter->woken_at = bpf_ktime_get_ns();
    return 0;
}

SEC("tp_btf/sched_process_exec")
int on_exec(void)
{
    struct waiter *waiter = waiter_of(bpf_get_current_task_btf(), false);
    if (waiter)
        waiter->is_held = false;
    return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit(void *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const struct waiter *waiter = waiter_of(task, false);
    if (!waiter)
        return 0;
    struct wait_record record = {waiter->waits, bpf_ktime_get_ns(), .kind = WAIT_REST};
    if (settings.times_waits && (record.waits.short_sum || record.waits.lost))
        send_wait(context, &record);
    bpf_task_storage_delete(&waiters, task);
    return 0;
}

/* ---- As observation begins and ends ---- */

/* The field's size differs between kernels. */
PK_INLINE bool is_on_cpu(struct task_struct *task)
{
    return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) != 0;
}

SEC("iter/task")
int begin_waits(struct bpf_iter__task *item)
{
    struct task_struct *task = item->task;
    if (!task || task->flags & PF_EXITING)
        return 0;
    struct waiter *waiter =
        is_target(&settings.target, task) ? waiter_of(task, true) : waiter_of(task, false);
    if (!waiter)
        return 0;
    bool runs = settings.is_held || is_on_cpu(task);
    *waiter = (struct waiter){.left_at = runs ? 0 : LONG_AGO,
                              .woken_at = task->__state == TASK_RUNNING ? LONG_AGO : 0,
                              .is_held = settings.is_held};
    __s32 ids[] = {id_of(task->group_leader), id_of(task)};
    if (runs)
        bpf_seq_write(item->meta->seq, ids, sizeof ids);
    return 0;
}

SEC("iter/task")
int list_waiters(struct bpf_iter__task *item)
{
    struct task_struct *task = item->task;
    if (!task)
        return 0;
    const struct waiter *waiter = waiter_of(task, false);
    struct thread_state *state = first_of(&listed_thread);
    if (!waiter || !state)
        return 0;
    state->pid = id_of(task->group_leader);
    state->tid = id_of(task);
    state->all_switches = task->nvcsw + task->nivcsw;
    state->waits = waiter->waits;
    state->facts = (pk_thread_facts){0};
    if (task->mm)
        learn_facts(task, settings.stack_limit, &state->facts);
    bpf_probe_read_kernel(state->registers, REGS_USED * sizeof(__u64),
                          (const void *)bpf_task_pt_regs(task));
    long size = bpf_get_task_stack(task, state->kernel_stack, sizeof state->kernel_stack, 0);
    state->kernel_depth = size > 0 ? (__u64)size / sizeof(__u64) : 0;
    state->left_at = waiter->left_at;
    state->woken_at = waiter->woken_at;
    state->is_on_cpu = is_on_cpu(task);
    bpf_seq_write(item->meta->seq, state, sizeof *state);
    return 0;
}

#endif
