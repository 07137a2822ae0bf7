#include "pipeline/stream.h"

#include "pipeline/blame.h"
#include "pipeline/deferred.h"
#include "pipeline/records.h"

void stream_source_records(struct run *run, pk_array batch)
{
    PK_EACH (exporter, &run->exporters) {
        const pk_exporter *calls = &(*exporter)->plugin->exporter;
        if (calls->source_records && !(*exporter)->failed)
            check_call(*exporter, calls->source_records((*exporter)->self, batch));
    }
}

void stream_flush(struct run *run)
{
    struct stream *stream = &run->stream;
    /* The addresses may have moved while they grew. */
    const uint64_t *next = stream->addresses.rows;
    for (uint32_t i = 0; i < stream->count; i++) {
        pk_array *stack = &stream->samples[i].user_stack;
        if (stream->records[i]->kind == PK_RECORD_SAMPLE && stack->count) {
            stack->rows = next;
            next += stack->count;
        }
    }
    pk_array batch = {stream->records, stream->count, sizeof *stream->records};
    PK_EACH (exporter, &run->exporters) {
        const pk_exporter *calls = &(*exporter)->plugin->exporter;
        if (calls->records && !(*exporter)->failed && (*exporter)->stage->stream != STREAM_DEFERRED)
            check_call(*exporter, calls->records((*exporter)->self, batch));
    }
    stream->count = stream->addresses.count = 0;
}

static void add(struct run *run, const pk_record *record)
{
    run->stream.records[run->stream.count++] = record;
    if (run->stream.count == STREAM_BATCH_SIZE)
        stream_flush(run);
}

void stream_to_listeners(struct run *run, const pk_record *record)
{
    pk_array one = {&record, 1, sizeof record};
    PK_EACH (symbolizer, &run->symbolizers)
        if ((*symbolizer)->listener.records && !(*symbolizer)->failed)
            check_call(*symbolizer, (*symbolizer)->listener.records((*symbolizer)->self, one));
}

void stream_record(struct run *run, const pk_record *record, const pk_weight *owner)
{
    if (run->deferred.file) {
        pk_weight of = owner ? *owner : (pk_weight){0};
        deferred_keep(
            run, record,
            &(pk_replayed_sample){.event = of.event, .thread = of.thread, .stack = of.stack});
    }
    if (run->has_direct_stream || !record_is_timed(record))
        add(run, record);
}

void stream_sample(struct run *run, const pk_sample *sample)
{
    struct stream *stream = &run->stream;
    pk_replayed_sample row = replay_row(run, sample);
    if (run->replay.file)
        spool_write(run, &run->replay, &row, sizeof row);
    if (run->deferred.file)
        deferred_keep(run, &sample->header, &row);
    run->has_late_samples |= sample->header.time < run->released_to;
    if (!run->has_direct_stream || sample->event & DERIVED_EVENT)
        return;
    stream->samples[stream->count] = *sample;
    pk_append(&stream->addresses, sample->user_stack.rows, sample->user_stack.count);
    add(run, &stream->samples[stream->count].header);
}
