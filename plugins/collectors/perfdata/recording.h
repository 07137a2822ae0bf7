/*
 * One recording while it is read: what all the files of this plugin share, and the way from them
 * to the host. collector.c lists the files in their order.
 */
#ifndef PROFKIT_PERFDATA_RECORDING_H
#define PROFKIT_PERFDATA_RECORDING_H

#include "fields/fields.h"
#include "perf_data/decoder.h"
#include "perf_data/file.h"

typedef struct recording {
    const pk_host *host;
    const char *path;
    pk_arena arena; /* for whatever must last as long as the recording */
    pk_perf_decoder decoder;
    pk_fields fields;
    bool is_own;      /* profkit wrote it, in a version that this one reads */
    bool pipe_format; /* attrs and features are among its records */
    bool unfinished;  /* its header does not say where the records end */
    bool host_failed; /* the last error was the host's, and no fault of this file */

    /* What each later file knows of it. Only those that include that file's header can see it. */
    struct event_names *event_names;
    struct event_list *events;
    struct fact_list *facts;
    struct file_list *files;
    struct symbol_map_list *symbol_maps;
    struct hiperf_stacks *stacks;
    struct deferred_stacks *deferred;
    struct chunk_reader *chunks;
    struct record_state *records;
} recording;

/* Adds a record to the next batch. What it points to must last until that is emitted. */
static inline void recording_add(recording *file, const pk_record *record)
{
    pk_batch_add(&file->decoder.batch, record);
}

static inline const char *recording_keep(recording *file, const char *text)
{
    return pk_arena_text(&file->arena, text, strlen(text));
}

static inline bool is_software_event(const struct perf_event_attr *attr, uint64_t config)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* Whether `profkit dump` or the like wants to see the parts of the file. */
static inline bool recording_is_dumped(const recording *file)
{
    return file->host->wants & PK_WANTS_ORIGINS;
}

/* Shows `text`, which it copies, in a dump. */
void recording_describe(recording *file, const char *format, const char *text);

/* Hands the batch to the host. */
pk_error *recording_emit(recording *file);

/* Emits the records that were whole before `error`, if any, and passes that on. */
pk_error *recording_emit_before(recording *file, pk_error *error);

/* Tells the host that no record from here on is older than `time`. */
pk_error *recording_advance(recording *file, uint64_t time);

#endif
