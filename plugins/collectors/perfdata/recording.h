/*
 * One recording while it is read. recording.c walks its records; the other files of this plugin
 * each understand one part of it, and keep their state here.
 */
#ifndef PROFKIT_PERFDATA_RECORDING_H
#define PROFKIT_PERFDATA_RECORDING_H

#include "chunks.h"
#include "deferred.h"
#include "events.h"
#include "facts.h"
#include "files.h"
#include "hiperf.h"
#include "perf_data/decoder.h"
#include "walker.h"

/* A run of records. `perf record --threads` writes one for each CPU, beside the main one. */
typedef struct part {
    walker records;
    uint64_t time; /* the latest of its records so far */
} part;

struct recording {
    const pk_host *host;
    const char *path;
    pk_arena arena; /* for whatever must last as long as the recording */
    pk_perf_decoder decoder;
    PK_VECTOR(part) parts;

    event_list events;
    fact_list facts;
    file_list files;
    hiperf_stacks stacks;
    deferred_stacks deferred;
    chunk_reader chunks;

    pk_bytes split_record; /* the pieces so far of a record that simpleperf has split */
    uint64_t round_time;   /* the latest time when the last round was finished */
    uint64_t unknown_records;
    uint32_t first_unknown_type;
    bool unfinished;  /* its header does not say where the records end */
    bool begun;       /* the host has been told of it */
    bool host_failed; /* the last error was the host's, and no fault of this file */
};

/* `path`, which must outlive it, is a file, a folder that perf wrote as one recording, or "-". */
recording *recording_create(const pk_host *host, const char *path);
void recording_destroy(recording *file);

/* Whether a folder is one recording rather than a collection of them. */
bool recording_is_folder(const char *path);

/* Reads the header and the features, and begins a source. */
pk_error *recording_open(recording *file);

/* After recording_open has failed: whether the file is of another kind, rather than damaged. */
static inline bool recording_is_foreign(const recording *file)
{
    return file->parts.rows->records.source.foreign;
}

/* Emits the next window of records. */
pk_error *recording_read(recording *file, bool *finished);

/* How many of its bytes have been walked. */
uint64_t recording_position(const recording *file);

/* Adds a record to the next batch. What it points to must last until that is emitted. */
static inline void recording_add(recording *file, const pk_record *record)
{
    pk_batch_add(&file->decoder.batch, record);
}

static inline const char *recording_keep(recording *file, const char *text)
{
    return pk_arena_text(&file->arena, text, strlen(text));
}

/* Whether `profkit dump` or the like wants to see the parts of the file. */
static inline bool recording_is_dumped(const recording *file)
{
    return file->host->wants & PK_WANTS_ORIGINS;
}

/* Shows `text`, which it copies, in a dump. */
void recording_describe(recording *file, const char *format, const char *text);

#endif
