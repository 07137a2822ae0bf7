/* A sample is a raw sample that the host has placed in its process, unwound and interned. */
#ifndef PROFKIT_SAMPLE_H
#define PROFKIT_SAMPLE_H

#include "record.h"

/* The most frames that a stack keeps. A deeper one loses its outer frames and is truncated. */
#define PK_STACK_DEPTH_LIMIT 8192

typedef struct pk_sample {
    pk_record header; /* of kind PK_RECORD_SAMPLE, with pk_raw_sample_flags */
    uint32_t event;   /* index into pk_report.events */
    /*
     * Index into pk_report.nodes. Names are only known at the end, so an exporter that needs them
     * keeps these indexes and writes when it gets the report.
     */
    uint32_t stack;
    uint32_t thread;     /* index into pk_report.threads */
    uint32_t truncation; /* enum pk_truncation */
    uint64_t weight;     /* in the event's unit: what went by since its last sample */
    uint64_t samples;    /* at least 1 */
    uint64_t code_epoch;
    const char *comm;                /* the thread's name at that time */
    pk_array kernel_stack;           /* uint64_t runtime addresses, as in a raw sample */
    pk_array user_stack;             /* likewise, after unwinding */
    const pk_raw_sample_record *raw; /* for its branches, data address, payload and stack copy */
} pk_sample;

#endif
