/* The sections and records that Android's simpleperf adds to perf.data. */
#ifndef PROFKIT_PERFDATA_SIMPLEPERF_H
#define PROFKIT_PERFDATA_SIMPLEPERF_H

#include "recording.h"

/* Features. Each leaves `section` failed if it is damaged. */
void simpleperf_read_files(recording *file, pk_cursor *section);
void simpleperf_read_file_messages(recording *file, pk_cursor *section);
void simpleperf_read_meta_info(recording *file, pk_cursor *section);

/* The bodies of records. */
pk_error *simpleperf_read_kernel_symbols(recording *file, pk_cursor body);
pk_error *simpleperf_read_event_ids(recording *file, pk_cursor body);

#endif
