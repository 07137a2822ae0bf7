/* Notes who ends each wait that will be told, and copies that thread's stack if it is the target's.
 */
#ifndef PLUGINS_COLLECTORS_SAMPLER_BPF_WAKERS_BPF_H
#define PLUGINS_COLLECTORS_SAMPLER_BPF_WAKERS_BPF_H

#include "waits.bpf.h"

enum {
    /* A thread that wakes a thousand others at once pays for only some copies of its stack. */
    COPY_COST = 20000, /* ns, as NS_FOR_A_BYTE is */
    LONGEST_WAKER_DEBT = 2000000
};

struct waking {
    __u64 paid_until;
    __u64 kernel_stack[KERNEL_DEPTH];
};

/* Interrupts are off during a wakeup, so one for each CPU is enough. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct waking);
} wakings SEC(".maps");

/* It is global so that the verifier checks it once. */
__attribute__((noinline)) int context_at(__u64 address)
{
    for (__u32 i = 0; i < CONTEXT_SPANS; i++)
        if (span_holds(settings.contexts[i].code, address))
            return (int)settings.contexts[i].kind;
    return WAKER_THREAD;
}

/* The kernel's own count of interrupts is out of reach unless it has CONFIG_KALLSYMS_ALL. */
PK_INLINE __u32 kind_of_waker(void *context, struct waking *waking)
{
    long size = bpf_get_stack(context, waking->kernel_stack, sizeof waking->kernel_stack, 0);
#pragma clang loop unroll(disable)
    for (long i = 0; i < KERNEL_DEPTH && i * (long)sizeof(__u64) < size; i++) {
        int kind = context_at(waking->kernel_stack[i]);
        if (kind != WAKER_THREAD)
            return kind;
    }
    /* A stack that is cut short may have an interrupt further out. */
    return size > (long)sizeof(__u64) && size < (long)sizeof waking->kernel_stack ? WAKER_THREAD
                                                                                  : WAKER_UNKNOWN;
}

PK_INLINE bool send_own_stack(void *context, struct waking *waking, struct wait_record *record)
{
    if (!waiter_of(bpf_get_current_task_btf(), false) ||
        waking->paid_until > record->ended_at + LONGEST_WAKER_DEBT)
        return false;
    struct spans spans = {0};
    find_current_spans(&spans, settings.stack_limit);
    waking->paid_until =
        larger(waking->paid_until, record->ended_at) + COPY_COST + cost_of_copy(&spans);
    return send_copy(context, CHANNEL_WAITS, spans.rows, 1) && send_wait(context, record);
}

SEC("tp_btf/sched_waking")
int on_waking(__u64 *arguments)
{
    struct task_struct *sleeper = (struct task_struct *)arguments[0];
    struct waiter *waiter = settings.times_waits ? waiter_of(sleeper, false) : 0;
    if (!waiter || !waiter->left_at || waiter->woken_at)
        return 0;
    __u64 now = waiter->woken_at = bpf_ktime_get_ns();
    if (!settings.knows_contexts ||
        (!is_told_alone(waiter, now) && waiter->waits.short_sum < record_interval(waiter)))
        return 0;
    struct waking *waking = first_of(&wakings);
    if (!waking || (waiter->waker.kind = kind_of_waker(arguments, waking)) != WAKER_THREAD)
        return 0;
    bpf_get_current_comm(waiter->waker.comm, sizeof waiter->waker.comm);
    struct wait_record record = {
        .ended_at = now, .kind = WAIT_WAKES, .waker = {.sleeper = sleeper->pid, .number = now}};
    if (send_own_stack(arguments, waking, &record)) {
        waiter->waker.sleeper = record.waker.sleeper;
        waiter->waker.number = record.waker.number;
    }
    return 0;
}

#endif
