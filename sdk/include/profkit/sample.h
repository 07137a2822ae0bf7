/* A sample is a raw sample that the host has placed in its process, unwound and interned. */
#ifndef PROFKIT_SAMPLE_H
#define PROFKIT_SAMPLE_H

#include "record.h"

/* The most frames that a stack keeps. A deeper one loses its outer frames and is truncated. */
#define PK_STACK_DEPTH_LIMIT 8192

typedef struct pk_sample {
    pk_record header; /* of kind PK_RECORD_SAMPLE, with pk_raw_sample_flags */
    /*
     * Index into pk_report.events. [2] A processor also sees derived events, whose numbers from
     * pk_host.define_event are no indexes: look a number up with pk_host.event.
     */
    uint32_t event;
    /*
     * Index into pk_report.nodes. Names are only known at the end, so an exporter that needs them
     * asks for a replay, or keeps these indexes until it gets the report.
     */
    uint32_t stack;
    uint32_t thread;     /* index into pk_report.threads */
    uint32_t truncation; /* enum pk_truncation */
    uint64_t weight;     /* in the event's unit: what went by since its last sample */
    uint64_t samples;    /* at least 1 */
    uint64_t code_epoch;
    const char *comm;                /* the thread's name at that time; never NULL */
    pk_array kernel_stack;           /* uint64_t runtime addresses, as in a raw sample */
    pk_array user_stack;             /* likewise, after unwinding */
    const pk_raw_sample_record *raw; /* for its branches, data address, payload and stack copy */
    pk_array symbolic_stack;         /* [2] pk_frame_use */
    pk_array labels;                 /* [2] pk_label, by key. They live as long as the run */
    pk_waker waker;                  /* [2] of a wait that a processor emits */
} pk_sample;

/* [2] What a replay gives of a sample. The indexes are into the tables of the exporter's report. */
typedef struct pk_replayed_sample {
    uint64_t time; /* on its source's clock; see pk_source.start */
    uint64_t weight;
    uint64_t samples;
    uint32_t source;
    uint32_t event;
    uint32_t thread;
    uint32_t stack;
    int32_t cpu;
    uint32_t flags; /* enum pk_raw_sample_flags */
} pk_replayed_sample;

#endif
