/* The waits that `perf record --off-cpu` measures with BPF. */
#ifndef PROFKIT_PERFDATA_OFFCPU_H
#define PROFKIT_PERFDATA_OFFCPU_H

#include "recording.h"

/* Makes an ordinary sample of such a wait; leaves any other sample alone. */
void offcpu_amend_sample(const recording *file, const pk_perf_stream *stream,
                         struct perf_event_header *header, pk_perf_sample *sample);

#endif
