/* Writes a HIPERF_PB_ stream from a finished report and the samples that were kept for it. */
#ifndef PROFKIT_HIPERF_STREAM_H
#define PROFKIT_HIPERF_STREAM_H

#include <profkit/report.h>
#include <stdio.h>

/* What is kept of a pk_sample until the report brings the names. */
typedef struct kept_sample {
    uint64_t time;
    uint64_t weight;
    uint32_t stack;
    uint32_t thread;
    uint32_t event;
    uint32_t reserved;
} kept_sample;

typedef struct stream_totals {
    uint64_t written; /* samples */
    uint64_t missing; /* weight that the report has under stacks with which no sample was taken */
} stream_totals;

/* Reads kept_sample rows from `spool` to its end. */
stream_totals write_stream(FILE *stream, const pk_report *report, FILE *spool);

#endif
