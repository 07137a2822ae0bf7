/* The header of a recording, and the sections that it points to. */
#ifndef PROFKIT_PERFDATA_HEADER_H
#define PROFKIT_PERFDATA_HEADER_H

#include "input.h"
#include "recording.h"

/*
 * Reads the attrs and features. `data` gets the place of the records, which reaches to UINT64_MAX
 * if the header does not say where they end.
 */
pk_error *header_read(recording *file, const input *source, pk_perf_section *data);

#endif
