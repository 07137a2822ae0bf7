/* The programs that run in the kernel. They only copy, filter and count. */
#include "wakers.bpf.h"

#include <linux/bpf_perf_event.h>

/* The kernel lends the helpers that read memory only to such an object. It covers no other code. */
char licence[] SEC("license") = "Dual BSD/GPL";

enum {
    /* What a millisecond pays for. A sample that costs more is taken less often, with more weight.
     */
    BYTES_READ_IN_A_MILLISECOND = 512 << 10,
    BYTES_SENT_IN_A_MILLISECOND = 128 << 10,
    BYTES_CAPTURED_IN_A_MILLISECOND = 32 << 10,
    WHOLE_CREDIT = 1 << 16,
    MILLISECOND = 1000000,
    LONGEST_DEBT = 50 * MILLISECOND,
    MOST_POSTPONEMENTS = 4
};

/* For how many periods the sample stands, or 0 if it is not to be taken. */
PK_INLINE __u32 thin(struct scratch *scratch, __u64 size)
{
    __u64 likely_sent = size < scratch->last_sent ? size : scratch->last_sent;
    __u32 periods = size / BYTES_READ_IN_A_MILLISECOND;
    if (periods < likely_sent / BYTES_SENT_IN_A_MILLISECOND)
        periods = likely_sent / BYTES_SENT_IN_A_MILLISECOND;
    const struct stored_recipe *stored = current_recipe();
    if (stored && periods < stored->last_captured / BYTES_CAPTURED_IN_A_MILLISECOND)
        periods = stored->last_captured / BYTES_CAPTURED_IN_A_MILLISECOND;
    __u64 now = bpf_ktime_get_ns();
    __u64 milliseconds = (now - scratch->last_period) / MILLISECOND;
    scratch->last_period = now;
    periods /= milliseconds ?: 1;
    if (periods <= 1)
        return 1;
    /* Even steps would keep in time with two events, and give every sample to one of them. */
    scratch->credit += bpf_get_prandom_u32() % (2 * WHOLE_CREDIT / periods);
    if (scratch->credit < WHOLE_CREDIT)
        return 0;
    scratch->credit -= WHOLE_CREDIT;
    return periods;
}

/* An event that is sampled at every hit must stay exact, so its stacks give way instead. */
PK_INLINE void cut_if_too_costly(struct scratch *scratch, struct spans *spans, __u64 size)
{
    __u64 now = bpf_ktime_get_ns();
    if (scratch->paid_until < now + LONGEST_DEBT) {
        scratch->paid_until =
            (scratch->paid_until > now ? scratch->paid_until : now) + size * NS_FOR_A_BYTE;
        return;
    }
    for (int i = 0; i < PK_SPAN_COUNT; i++)
        if (spans->rows[i].end - spans->rows[i].start > ALWAYS_SENT)
            spans->rows[i].end = spans->rows[i].start + ALWAYS_SENT;
}

/* Returns 1 for the kernel to write the sample, with its registers and the rest. */
SEC("perf_event")
int on_sample(struct bpf_perf_event_data *event)
{
    struct scratch *scratch = scratch_of(CHANNEL_SAMPLES);
    if (!scratch)
        return 1;
    struct spans spans = {0};
    find_current_spans(&spans, settings.stack_limit);
    __u64 size = size_of(&spans);
    __u32 periods = 1;
    struct postponed postponed = scratch->postponed;
    scratch->postponed.thread = 0;
    if (postponed.thread && postponed.thread == bpf_get_current_pid_tgid())
        periods = postponed.periods + 1;
    else if (event->sample_period > 1)
        periods = thin(scratch, size);
    else if (size > ALWAYS_SENT)
        cut_if_too_costly(scratch, &spans, size);
    if (!periods)
        return 0;
    send_copy(event, CHANNEL_SAMPLES, spans.rows, periods);
    /* What did not fit in the ring can follow at the next period, when the rest is cached. */
    if (event->sample_period > 1 && scratch->last_sent >= settings.send_limit &&
        size > scratch->last_sent && scratch->postponements++ < MOST_POSTPONEMENTS) {
        scratch->postponed = (struct postponed){bpf_get_current_pid_tgid(), periods};
        return 0;
    }
    scratch->postponements = 0;
    return 1;
}
