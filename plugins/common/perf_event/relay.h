/*
 * Passes what the drain has queued on to the host: decoded, with each mapping's content, and
 * without what was measured twice or does not belong to the target.
 */
#ifndef PROFKIT_PERF_EVENT_RELAY_H
#define PROFKIT_PERF_EVENT_RELAY_H

#include "perf_data/decoder.h"
#include "perf_event/coverage.h"
#include "perf_event/describe.h"
#include "perf_event/hooks.h"

/* One thread's records of one stream on one CPU. */
typedef struct pk_thread_stream {
    int32_t tid;
    int32_t cpu;
    uint32_t stream;
} pk_thread_stream;

typedef struct pk_relay {
    const pk_host *host;
    const pk_attachment *samples;
    const pk_sampler_hooks *hooks; /* or NULL */
    bool inherits;
    pk_perf_decoder decoder;
    pk_describer describer;
    pk_coverage coverage;
    uint64_t watermark;
    bool kernel_counts_losses; /* PERF_FORMAT_LOST: a LOST record only prompts us to read it */
    bool saw_loss;
    bool losses_are_new;
    pk_held_file *next_file;

    /* For threads that have an event twice: the one id whose records are kept. */
    PK_TABLE(struct {
        pk_thread_stream key;
        uint64_t id;
        uint64_t chosen_at;
    })
    kept_ids;
    PK_TABLE(struct {
        int32_t key;
        uint64_t time;
    })
    forks; /* the latest of each tid, which shows when a tid is reused */

    /* For a cgroup, which processes may join at any time. */
    PK_TABLE(struct { int32_t key; }) known_pids;

    pk_held_files joined_files; /* of those processes, and of any that has moved its code */
} pk_relay;

/* Both attachments are open. */
void pk_relay_init(pk_relay *relay, const pk_host *host, const pk_attachment *samples,
                   const pk_attachment *tracker);

/* Emits what was there before the run. */
pk_error *pk_relay_describe(pk_relay *relay, pk_held_files *files);

pk_error *pk_relay_records(pk_relay *relay, const pk_bytes *records);

void pk_relay_clear(pk_relay *relay);

#endif
