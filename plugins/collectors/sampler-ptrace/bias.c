/*
 * A request to stop takes some microseconds to reach another CPU, and a thread that ends a system
 * call meanwhile stops right there. The kernel's own split of the time shows when that has
 * mattered.
 */
#include "watch.h"

enum {
    LEAST_SAMPLES = 50,
    TOLERANCE = 5,  /* points */
    DEVIATION = 150 /* points: three standard deviations of the share of one tick, at most */
};

void bias_count(struct watch *watch, struct thread *thread, bool is_in_call)
{
    struct bias *bias = &watch->bias;
    bias->samples++;
    bias->in_calls += is_in_call;
    if (thread->ledger.first_run) {
        bias->ticks.user += thread->ticks.user - thread->ticks_at_sample.user;
        bias->ticks.system += thread->ticks.system - thread->ticks_at_sample.system;
    }
    thread->ticks_at_sample = thread->ticks;
}

void bias_close(struct watch *watch)
{
    struct bias bias = watch->bias;
    uint64_t ticks = bias.ticks.user + bias.ticks.system;
    watch->bias = (struct bias){0};
    if (bias.samples < LEAST_SAMPLES || !ticks)
        return;
    uint64_t sampled = 100 * bias.in_calls / bias.samples;
    uint64_t counted = 100 * bias.ticks.system / ticks;
    uint64_t excess = sampled - PK_MIN(sampled, counted + TOLERANCE);
    if (excess * excess * PK_MIN(ticks, bias.samples) > (uint64_t)DEVIATION * DEVIATION)
        tell(watch, &(struct thread){.task = watch->totals.root, .cpu = -1},
             (pk_message){.kind = MESSAGE_BIASED, .value = sampled, .flags = counted}, NULL);
}
