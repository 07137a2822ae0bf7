/* Passing records on to the plugins that take a stream. */
#ifndef CORE_PIPELINE_STREAM_H
#define CORE_PIPELINE_STREAM_H

#include "pipeline/state.h"

/* A batch just as its collector emitted it. */
void stream_source_records(struct run *run, pk_array batch);

/* Any record but a sample. */
void stream_to_listeners(struct run *run, const pk_record *record);

/*
 * Exporters get it with the next flush, until which it must stay valid. `owner` has the thread and
 * stack of an edge, and is otherwise NULL.
 */
void stream_record(struct run *run, const pk_record *record, const pk_weight *owner);

/* The sample is copied, with its user stack. */
void stream_sample(struct run *run, const pk_sample *sample);

/* Exporters get the batch, even an empty one. */
void stream_flush(struct run *run);

#endif
