/* Tracing data: copies of tracefs files, which give the names and the fields of tracepoints. */
#ifndef PROFKIT_PERFDATA_TRACING_H
#define PROFKIT_PERFDATA_TRACING_H

#include "recording.h"

/* `data` may start with a few bytes of a record's own before the magic. */
void tracing_read_formats(recording *file, pk_cursor *data);

#endif
