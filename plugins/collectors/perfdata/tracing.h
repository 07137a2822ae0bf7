/* Tracing data: copies of tracefs files, from which only the names of tracepoints are taken. */
#ifndef PROFKIT_PERFDATA_TRACING_H
#define PROFKIT_PERFDATA_TRACING_H

#include "recording.h"

/* `data` may start with a few bytes of a record's own before the magic. */
void tracing_read_names(recording *file, pk_cursor *data);

#endif
