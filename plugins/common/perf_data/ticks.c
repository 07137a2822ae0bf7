#include "perf_data/ticks.h"

#include "base/system.h"

#define NOTEWORTHY_PERCENT 1.0
#define NOTEWORTHY_TICKS 100 /* or every very short run would get the notice */

pk_perf_ticks pk_perf_ticks_of(const struct perf_event_attr *attr)
{
    if (attr->type != PERF_TYPE_SOFTWARE || !attr->sample_period ||
        (attr->config != PERF_COUNT_SW_CPU_CLOCK && attr->config != PERF_COUNT_SW_TASK_CLOCK))
        return (pk_perf_ticks){0};
    return (pk_perf_ticks){.period =
                               attr->freq ? PK_SECOND / attr->sample_freq : attr->sample_period};
}

uint64_t pk_perf_ticks_missed(const pk_perf_ticks *ticks, uint64_t counted, bool overflowed)
{
    if (!ticks->period)
        return 0;
    return overflowed ? PK_MIN(counted, ticks->made_up) : counted;
}

void pk_perf_ticks_explain(const pk_perf_ticks *ticks, const pk_host *host)
{
    if (!ticks->made_up)
        return;
    double percent = 100.0 * (double)ticks->made_up / (double)(ticks->made_up + ticks->samples);
    bool matters = percent >= NOTEWORTHY_PERCENT && ticks->made_up >= NOTEWORTHY_TICKS;
    pk_log(host, matters ? PK_LOG_NOTICE : PK_LOG_INFO,
           "the timer missed %.1f%% of its ticks, as it does while a virtual CPU is stopped; the "
           "sample after each gap stands for its time",
           percent);
}
