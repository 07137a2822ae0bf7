/* Hands each record of a recording to the file that understands its type. */
#ifndef PROFKIT_PERFDATA_RECORDS_H
#define PROFKIT_PERFDATA_RECORDS_H

#include "recording.h"

typedef struct record_state {
    bool has_parts;        /* records come from several files, so a round says nothing of time */
    pk_bytes split_record; /* the pieces so far of a record that simpleperf has split */
    uint64_t round_time;   /* the latest time when the last round was finished */
    uint64_t unknown_records;
    uint32_t first_unknown_type;
} record_state;

/* For the decoder, with the recording as its context: reads what some writers add to a sample. */
pk_perf_amend records_amend_sample;

/* `record` must stay where it is until the batch is emitted. */
pk_error *records_take(recording *file, pk_cursor record);

/* No record that is still to be read is older than `time`. */
pk_error *records_advance(recording *file, uint64_t time);

/* Emits what was held back, and warns of what was skipped. */
pk_error *records_finish(recording *file);

void records_clear(record_state *state);

#endif
