/* The header of a recording, and the sections that it points to. */
#ifndef PROFKIT_PERFDATA_HEADER_H
#define PROFKIT_PERFDATA_HEADER_H

#include "recording.h"

/* Reads the attrs and features. `data` gets the place of the records: up to UINT64_MAX if open. */
pk_error *header_read(recording *file, const input *source, pk_perf_section *data);

#endif
