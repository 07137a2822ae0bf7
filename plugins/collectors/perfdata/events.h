/*
 * The events of a recording that another tool wrote. Each attr is one stream and one event number.
 * Their names may come later in the file, so they are defined only when first needed.
 */
#ifndef PROFKIT_PERFDATA_EVENTS_H
#define PROFKIT_PERFDATA_EVENTS_H

#include "perf_data/decoder.h"
#include "recording.h"

typedef struct event_details {
    pk_array attr; /* bytes, as in the file, up to the fields that are known */
    uint64_t first_id;
    bool is_bpf_wait;      /* the event of `perf record --off-cpu` */
    uint64_t missed_ticks; /* those that have been taken out of its losses */
} event_details;

typedef struct event_list {
    PK_VECTOR(event_details) details; /* by stream */
    uint32_t defined;
    bool traces_off_cpu;  /* the writer says that its switch samples are there to show waits */
    bool overflowed;      /* a ring has been full */
    uint64_t ring_losses; /* those that perf has not repeated in its summary yet */
} event_list;

/* Refuses more events, or more ids of them, than a recording may have. */
pk_error *events_check_count(uint64_t events, uint64_t offset);
pk_error *events_check_ids(uint64_t ids, uint64_t offset);

pk_error *events_add(recording *file, pk_cursor attr, pk_cursor ids);

/* The bodies of records in a pipe. */
pk_error *events_read_attr_record(recording *file, pk_cursor body);
void events_read_update(recording *file, pk_cursor body);
void events_read_type(recording *file, pk_cursor body);

/* Emits those that have not been defined yet. */
void events_define(recording *file);

void events_clear(event_list *events);

#endif
