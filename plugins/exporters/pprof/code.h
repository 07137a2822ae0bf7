/* Describes the code that a profile's samples refer to: mappings, locations and functions. */
#ifndef PROFKIT_PPROF_CODE_H
#define PROFKIT_PPROF_CODE_H

#include "writer.h"

#include <profkit/report.h>

/* The frames that samples refer to, in the order of their ids. Some readers allow no gaps in those.
 */
typedef PK_TABLE(struct { uint32_t key; }) location_table;

/* `frame` is PK_NONE for the place that shows the totals of events which were only counted. */
static inline uint64_t location_id(location_table *locations, uint32_t frame)
{
    return (uint64_t)pk_table_intern(locations, &frame, NULL) + 1;
}

void write_code(pprof_writer *writer, const pk_report *report, const location_table *locations);

#endif
