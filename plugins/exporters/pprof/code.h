/* Describes the code that a profile's samples refer to: mappings, locations and functions. */
#ifndef PROFKIT_PPROF_CODE_H
#define PROFKIT_PPROF_CODE_H

#include "writer.h"

#include <profkit/report.h>

static inline uint64_t location_of_frame(uint32_t frame)
{
    return (uint64_t)frame + 1;
}

/* Where the totals of events that were counted, and not sampled, are shown. */
static inline uint64_t location_of_counts(const pk_report *report)
{
    return location_of_frame(report->frames.count);
}

/* `used` says, by id, which locations the samples refer to. */
void write_code(pprof_writer *writer, const pk_report *report, const bool *used);

#endif
