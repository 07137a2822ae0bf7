/*
 * A kernel may put off a sample's user stack until its thread leaves the kernel. The sample then
 * ends in a cookie, and a record of its own has the stack. The two may lie in the rings of
 * different CPUs, so either can come first in the file.
 */
#ifndef PROFKIT_PERFDATA_DEFERRED_H
#define PROFKIT_PERFDATA_DEFERRED_H

#include "base/table.h"
#include "perf_data/fields.h"
#include "recording.h"

typedef struct deferral_key {
    uint64_t cookie;
    int64_t tid;
} deferral_key;

typedef struct deferral {
    deferral_key key;
    uint64_t not_before; /* none of its samples is older than this */
    bool has_stack;
    pk_numbers stack;
    pk_bytes waiting; /* until then: samples, each followed by its arrays */
} deferral;

typedef PK_TABLE(deferral) deferral_table;

typedef struct deferred_stacks {
    uint64_t cookie; /* of the latest sample; 0 if it has its user stack */
    deferral_table all;
    uint32_t first_waiting; /* no row before it waits */
    uint32_t first_recent;  /* the rows before it were there at the last sweep */
    uint64_t recent_bytes;
    uint64_t waiting_bytes;
    uint64_t advanced_to; /* no sample that is still to be read is older than this */
    uint64_t unanswered;  /* samples whose user stack never came */
    uint64_t given_up;    /* samples that could wait for it no longer */
} deferred_stacks;

/* Takes note of the cookie, if any, of the sample that is being decoded. */
void deferred_observe(deferred_stacks *stacks, const pk_perf_sample *sample);

/* Completes that sample, which is the batch from `first` on, or takes it out until it can be. */
void deferred_take_samples(recording *file, uint32_t first);

/* Reads a PK_PERF_RECORD_CALLCHAIN_DEFERRED, and adds the samples that waited for it. */
pk_error *deferred_take_stack(recording *file, pk_cursor record);

/* How far towards `time` the host may go without passing a sample that waits. */
uint64_t deferred_limit_advance(deferred_stacks *stacks, uint64_t time);

/* Adds the samples that still wait, as truncated. */
void deferred_finish(recording *file);

void deferred_clear(deferred_stacks *stacks);

#endif
