/* What the files of this folder share during one run of a plan. */
#ifndef CORE_PIPELINE_STATE_H
#define CORE_PIPELINE_STATE_H

#include "model/samples.h"
#include "pipeline/conveyor.h"
#include "pipeline/output.h"
#include "pipeline/plan.h"

/* A stage's plugin at work. */
struct instance {
    pk_host host;
    struct run *run;
    const struct stage *stage;
    const struct plugin *plugin;
    void *self;
    uint32_t position; /* among those of its kind */
    bool failed;       /* it gets no more calls */
    /* A collector */
    pk_indexes events; /* by its own number: the index in the profile + 1 */
    pk_indexes frames; /* by its own number: the index in the profile */
    bool is_open;
    bool has_advanced;
    uint64_t advanced_to;
    /* A symbolizer */
    pk_listener listener;
    /* A processor */
    bool wants_samples;
    bool replays;
    bool is_in_record_call;
    /* An exporter, and a processor during its report call */
    struct view_report *report; /* the final one while it is written, or its last snapshot */
    struct analysis *snapshots; /* NULL until one is taken */
    pk_output own_files;
    PK_VECTOR(struct output *) outputs; /* the pipeline's is the first, unless it has own files */
};

typedef PK_VECTOR(struct instance *) instance_list;

enum {
    CACHE_LINE = 64,
    STREAM_BATCH_SIZE = 128
};

/* Ordered records that wait to go to exporters. */
struct stream {
    uint32_t count;
    const pk_record *records[STREAM_BATCH_SIZE];
    pk_sample samples[STREAM_BATCH_SIZE];
    pk_numbers addresses; /* the unwound stacks of those samples, in order */
};

/* A temporary file for what is played back once the names are known. */
struct spool {
    FILE *file; /* NULL if no exporter needs it */
    int error;  /* the errno value of the first write that failed */
};

/*
 * Keeps what one thread writes for each record out of the cache lines that the other reads. CPUs
 * fetch lines in pairs.
 */
typedef char thread_gap[2 * CACHE_LINE];

struct run {
    const struct plan *plan;
    instance_list collectors;
    instance_list symbolizers;
    instance_list processors;
    instance_list exporters;
    uint32_t wants;
    bool has_direct_stream;
    _Atomic bool stop_requested;
    _Atomic bool output_requested;
    _Atomic bool has_failed; /* an error was logged, and the run went on */
    bool has_collected;      /* there is something to export, even after an error */
    bool is_reporting;
    bool has_launched;
    int command_status;

    thread_gap before_reading;
    enum {
        SOURCE_NONE,
        SOURCE_UNJUDGED,
        SOURCE_TAKEN,
        SOURCE_LEFT_OUT
    } source_state;
    struct pk_label_pool queued_labels; /* those of the samples that wait in `order` */
    PK_VECTOR(pk_frame_use) uses;       /* of the sample that is being queued */
    struct order order;
    struct conveyor conveyor; /* until it is drained, it owns all that follows */

    thread_gap before_applying;
    uint64_t released_to;
    uint64_t late_records;
    uint64_t samples; /* of the sources that have ended */
    struct profile profile;
    struct timeline timeline;
    uint32_t sample_takers; /* how many processors and exporters look at single samples */
    bool processing_failed;
    bool has_late_samples; /* the rows of `replay` are out of order */
    struct spool replay;
    struct spool deferred;
    struct stream stream;
    struct unwinding unwinding;
};

#endif
