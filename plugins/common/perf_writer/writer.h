/* Turns the ordered record stream into the kernel's records, with chunks for all the rest. */
#ifndef PROFKIT_PERF_WRITER_WRITER_H
#define PROFKIT_PERF_WRITER_WRITER_H

#include "perf_data/chunk.h"
#include "perf_data/decoder.h"
#include "perf_writer/container.h"

#include <profkit/report.h>
#include <profkit/sample.h>

/* Every stream has these, so records that are not samples all end in the same trailer. */
#define STAMP_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

typedef PK_TABLE(struct { uint32_t key; }) number_set;

typedef struct writer {
    const pk_host *host;
    container file;
    bool keeps_stacks;
    bool live;         /* of the current source, as are the next two */
    number_set frames; /* the report's indexes, by the file's numbers */
    number_set derived_events;
    uint64_t samples;
    uint64_t code_epoch;                 /* of the last sample */
    PK_VECTOR(pk_frame_use) last_frames; /* of the last context */
    uint32_t last_native_depth;
    pk_indexes stream_of_event; /* its index + 1; 0 for none */
    pk_perf_decoder checker;    /* reads mappings back */
} writer;

/* writer.c */

/* Set `host` and `keeps_stacks` first, and zero the rest. */
void writer_begin(writer *out, const pk_output *output, bool compressed);

/* A record of the ordered stream. */
void writer_add(writer *out, const pk_record *record);

static inline bool writer_is_full(const writer *out)
{
    return out->file.records.count >= COMPRESSED_SLICE;
}

/* The header holds the events, so the first call must wait until their definitions are over. */
pk_error *writer_flush(writer *out);

/* Adds the report's notes and names, and says what was written. */
pk_error *writer_finish(writer *out, const pk_report *report);

void writer_deinit(writer *out);

/* records.c */

void write_chunk(writer *out, const pk_record *record);

/* Any record but a sample. */
void write_record(writer *out, const pk_record *record);

/* An event's stream, made now if its definition did not lead to one. PK_NONE is a dummy event. */
const stream *stream_of(writer *out, uint32_t event);

/* Records other than samples need a stream too, for the layout of their trailer. */
void ensure_stream(writer *out);

void put_thread(pk_bytes *bytes, const pk_record *record);

/* Adds the trailer, and ends the record. */
void end_sideband(pk_bytes *bytes, size_t start, const pk_record *record);

/* mappings.c */

void write_mapping(writer *out, const pk_mapping_record *mapping);

/* samples.c */

void write_sample(writer *out, const pk_sample *sample);
/* A raw record with the sample's weight and native stacks, which it borrows. */
pk_raw_sample_record native_record_of(const pk_sample *sample);

/* names.c */

/* The names, inline chains and lines of every frame in the report. It flushes as it goes. */
pk_error *write_names(writer *out, const pk_report *report);

#endif
