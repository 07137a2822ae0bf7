/* What the exporters of samples in time have in common. */
#ifndef PROFKIT_EXPORT_REPLAY_H
#define PROFKIT_EXPORT_REPLAY_H

#include "base/vector.h"

#include <profkit/host.h>

/* Refuses a diff, and a report without samples. */
pk_error *replay_check_samples(const pk_report *report);

/* Refuses those, and a source that has no times. */
pk_error *replay_check_times(const pk_report *report);

/* Nanoseconds since its source began. */
static inline uint64_t replay_time(const pk_report *report, const pk_replayed_sample *sample)
{
    uint64_t start = PK_ROW(pk_source, report->sources, sample->source)->start;
    return PK_MAX(sample->time, start) - start;
}

/* `wall` repeats the samples of other events, so it is left out unless it is chosen. */
static inline bool replay_takes(const pk_report *report, uint32_t event)
{
    return event == report->main_event ||
           !(pk_report_event(report, event)->flags & PK_EVENT_EXTENDS_PREVIOUS);
}

/* Writes to the output the bytes that `add` makes of each sample. */
pk_error *replay_write(const pk_host *host,
                       void (*add)(void *context, const pk_replayed_sample *sample, pk_bytes *out),
                       void *context);

/* For a format that has no place to say it: warns of lost samples, and names simulated events. */
void replay_warn_of_flaws(const pk_host *host, const pk_report *report);

#endif
