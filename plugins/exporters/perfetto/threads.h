/* The tracks of threads, and the slices on them that say what state each thread was in. */
#ifndef PROFKIT_PERFETTO_THREADS_H
#define PROFKIT_PERFETTO_THREADS_H

#include "base/table.h"

#include <profkit/report.h>
#include <profkit/sample.h>

struct thread {
    struct {
        int32_t pid;
        int32_t tid;
    } key;
    const char *comm; /* these two as the trace has them */
    const char *process;
    uint32_t source;
    bool has_sums;
    uint64_t waited_until; /* 0 before its first wait */
};

/* Set the report, and zero the rest. */
struct threads {
    const pk_report *report;
    PK_TABLE(struct thread) all;
};

/* The sample's thread, after adding to `out` what the trace lacks of its names. */
struct thread *threads_describe(struct threads *threads, const pk_replayed_sample *sample,
                                pk_bytes *out);

/* Adds the slices for a sample that is an interval. `time` is its start in the trace. */
void threads_add_wait(struct threads *threads, const pk_replayed_sample *sample, uint64_t time,
                      uint64_t callstack, pk_bytes *out);

#endif
