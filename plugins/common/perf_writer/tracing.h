/* perf opens a recording of tracepoints only if it has their formats, which are tracefs files. */
#ifndef PROFKIT_PERF_WRITER_TRACING_H
#define PROFKIT_PERF_WRITER_TRACING_H

#include "base/vector.h"

typedef struct tracepoint {
    char *system;
    char *format;
} tracepoint;

typedef struct tracepoint_list {
    char *folder; /* that of tracefs's events */
    PK_VECTOR(tracepoint) known;
} tracepoint_list;

/* Copies the format of "system:event". False unless this machine has it under the number `id`. */
bool tracing_add(tracepoint_list *tracepoints, const char *name, uint64_t id);

/* Adds the tracing-data section. False if there is no tracepoint. */
bool tracing_put(const tracepoint_list *tracepoints, pk_bytes *out);

void tracing_clear(tracepoint_list *tracepoints);

#endif
