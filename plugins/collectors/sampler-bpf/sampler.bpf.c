/* The programs that run in the kernel. They only copy, filter and count. */
#include "waits.bpf.h"

#include <linux/bpf_perf_event.h>

/* The kernel lends the helpers that read memory only to such an object. It covers no other code. */
char licence[] SEC("license") = "Dual BSD/GPL";

enum {
    /* A deeper stack is sampled less often, with more weight, so that it costs the target no more.
     */
    BYTES_FOR_A_PERIOD = 512 << 10,
    WHOLE_CREDIT = 1 << 16
};

/* Returns 1 for the kernel to write the sample, with its registers and the rest. */
SEC("perf_event")
int on_sample(struct bpf_perf_event_data *event)
{
    struct scratch *scratch = scratch_of(CHANNEL_SAMPLES);
    if (!scratch)
        return 1;
    struct spans spans = {0};
    find_current_spans(&spans);
    __u64 size = 0;
    for (int i = 0; i < PK_SPAN_COUNT; i++)
        size += spans.rows[i].end - spans.rows[i].start;

    /* An event that is sampled at every hit must stay exact. */
    __u64 period = event->sample_period;
    __u32 periods = period > 1 && size > BYTES_FOR_A_PERIOD ? size / BYTES_FOR_A_PERIOD : 1;
    if (periods > 1) {
        __u32 *credit = &scratch->credits[(bpf_get_current_pid_tgid() + period) % CREDIT_SLOTS];
        __u32 before = *credit + WHOLE_CREDIT / 2;
        *credit += WHOLE_CREDIT / periods;
        if ((*credit + WHOLE_CREDIT / 2) / WHOLE_CREDIT == before / WHOLE_CREDIT)
            return 0;
    }
    send_copy(event, CHANNEL_SAMPLES, spans.rows, periods);
    return 1;
}
