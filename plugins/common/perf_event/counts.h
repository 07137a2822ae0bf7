/* Sums of counter readings for each scope and event, and their scaling for multiplexing. */
#ifndef PROFKIT_PERF_EVENT_COUNTS_H
#define PROFKIT_PERF_EVENT_COUNTS_H

#include "base/table.h"

#include <profkit/record.h>

typedef struct pk_reading {
    uint64_t raw;
    uint64_t enabled;
    uint64_t running;
} pk_reading;

typedef struct pk_count_key {
    int32_t pid; /* each -1 for "all" */
    int32_t tid;
    int32_t cpu;
    uint32_t event;
} pk_count_key;

typedef struct pk_count_sum {
    pk_count_key key;
    pk_reading sum;
} pk_count_sum;

typedef PK_TABLE(pk_count_sum) pk_count_sums;

void pk_reading_add(pk_reading *sum, pk_reading more);

/* `now` minus `before`, clamped at 0. */
pk_reading pk_reading_since(pk_reading now, pk_reading before);

/*
 * The record of a reading, with what the event would have counted had it run all the time. It is
 * for the caller to add the period that it covers.
 */
pk_count_record pk_count_of(pk_count_key key, pk_reading reading);

#endif
