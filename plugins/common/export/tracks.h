/* A replay sorted into tracks, for formats that list the samples of each thread by themselves. */
#ifndef PROFKIT_EXPORT_TRACKS_H
#define PROFKIT_EXPORT_TRACKS_H

#include "base/table.h"

#include <profkit/host.h>

struct track_sample {
    uint64_t time; /* since its source began */
    uint64_t weight;
    uint32_t stack;
    uint32_t flags; /* enum pk_raw_sample_flags */
};

/* The samples of one event in one thread, in order of time. */
struct track {
    struct {
        const char *comm; /* only if the thread has no id */
        uint32_t source;
        uint32_t event;
        int32_t pid;
        int32_t tid;
    } key;
    const pk_thread *thread; /* as it was last */
    uint64_t total;
    PK_VECTOR(struct track_sample) samples;
};

typedef PK_TABLE(struct track) track_table;

/* With PK_NONE as the `event`, it takes every one that replay_takes(). */
pk_error *tracks_read(track_table *tracks, const pk_host *host, const pk_report *report,
                      uint32_t event);

void tracks_clear(track_table *tracks);

#endif
