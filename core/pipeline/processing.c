#include "pipeline/processing.h"

#include "base/sized.h"
#include "pipeline/blame.h"
#include "pipeline/deferred.h"
#include "pipeline/records.h"
#include "pipeline/stream.h"

void processing_pass(struct run *run, uint32_t first, pk_record *record)
{
    bool is_sample = record->kind == PK_RECORD_SAMPLE;
    bool may_drop = is_sample || record->kind == PK_RECORD_CUSTOM;
    for (uint32_t i = first; i < run->processors.count && !run->processing_failed; i++) {
        struct instance *processor = run->processors.rows[i];
        const pk_processor *calls = &processor->plugin->processor;
        uint32_t drop = false;
        if (!calls->record || (is_sample && !processor->wants_samples))
            continue;
        processor->is_in_record_call = true;
        check_call(processor, calls->record(processor->self, record, &drop));
        processor->is_in_record_call = false;
        if (drop && may_drop)
            return;
    }
    if ((run->processing_failed && may_drop) ||
        (record->kind == PK_RECORD_SPAN && record->flags & PK_SPAN_IMPLIED))
        return;
    if (!is_sample)
        stream_record(run, record, NULL);
    else if (sample_count(&run->timeline, (pk_sample *)record))
        stream_sample(run, (pk_sample *)record);
}

/* A truncated stack begins with a marker, whose offset is the reason. */
static uint32_t truncation_of(const struct profile *profile, uint32_t stack)
{
    const pk_node *node = &profile->tree.nodes.rows[stack];
    while (node->parent != PK_NONE)
        node = &profile->tree.nodes.rows[node->parent];
    const struct frame_key *root = &profile->frames.rows[node->frame].key;
    uint32_t kind = profile->modules.rows[root->module].module->shared.identity.kind;
    return kind == PK_MODULE_MARKER ? (uint32_t)root->offset : PK_STACK_WHOLE;
}

static pk_error *emit_sample(struct run *run, uint32_t next, const pk_sample *theirs)
{
    pk_sample given;
    pk_copy_sized(&given, sizeof given, theirs, theirs->header.size);
    if (given.event - DERIVED_EVENT >= run->profile.derived_events.count)
        return pk_fail("it emits a sample of an event that it has not defined");
    uint32_t stacks = run->profile.tree.nodes.count;
    if ((given.stack != PK_NONE && given.stack >= stacks) ||
        (given.waker.tid && given.waker.stack >= stacks))
        return pk_fail("it emits a sample whose stack is not that of an earlier one");
    if (record_check_labels(given.labels))
        return pk_fail("%s", record_check_labels(given.labels));

    pk_raw_sample_record raw = {given.header, given.event, .weight = given.weight,
                                .samples = given.samples, .labels = given.labels};
    raw.header.size = sizeof raw;
    raw.header.kind = PK_RECORD_RAW_SAMPLE;
    raw.header.flags |= PK_SAMPLE_SYMBOLIC_ONLY; /* it has no addresses of its own */
    struct placed_sample placed;
    sample_place(&run->timeline, &raw, &placed);
    if (given.header.flags & PK_SAMPLE_HAS_THREAD && given.thread < run->profile.threads.count)
        placed.sample.thread = given.thread;
    if (placed.sample.thread == PK_NONE)
        return NULL;
    if ((placed.sample.stack = given.stack) == PK_NONE)
        sample_intern(&run->timeline, &placed);
    placed.sample.truncation = truncation_of(&run->profile, placed.sample.stack);
    if (given.waker.name)
        sample_set_waker(&run->timeline, &placed.sample, given.waker);
    processing_pass(run, next, &placed.sample.header);
    return NULL;
}

static pk_error *emit_custom(struct run *run, uint32_t next, const pk_record *theirs)
{
    union any_record record;
    pk_error *error = record_adopt(&record, theirs);
    if (error || record.header.kind != PK_RECORD_CUSTOM)
        return error ? error : pk_fail("a processor may emit only samples and custom records");
    processing_pass(run, next, &record.header);
    if (run->stream.count)
        stream_flush(run);
    return NULL;
}

pk_error *processing_emit(struct instance *processor, pk_array batch)
{
    pk_error *error = NULL;
    for (uint32_t i = 0; i < batch.count && !error; i++) {
        const pk_record *record = pk_batch_record(batch, i);
        error =
            record->kind == PK_RECORD_SAMPLE
                ? emit_sample(processor->run, processor->position + 1, (const pk_sample *)record)
                : emit_custom(processor->run, processor->position + 1, record);
    }
    return error;
}

uint32_t processing_define_event(struct run *run, const pk_event_record *theirs)
{
    pk_event_record event;
    pk_copy_sized(&event, sizeof event, theirs, theirs->header.size);
    event.header = (pk_record)PK_RECORD_HEADER(pk_event_record, PK_RECORD_EVENT);
    event.header.flags = theirs->header.flags | PK_EVENT_SAMPLED | PK_EVENT_DERIVED;
    if (!event.name)
        return PK_NONE;
    event.event =
        DERIVED_EVENT + profile_define_event(&run->profile, &run->profile.derived_events, &event);
    if (run->deferred.file)
        deferred_keep(run, &event.header, &(pk_replayed_sample){0});
    return event.event;
}

pk_error *processing_add_label(struct run *run, pk_sample *sample, pk_label label)
{
    if (!label.key || !label.value)
        return pk_fail("a label needs a key and a value");
    PK_AUTO_VECTOR PK_VECTOR(pk_label) all = {0};
    pk_append(&all, sample->labels.rows, sample->labels.count);
    pk_push(&all, label);
    pk_thread thread = run->profile.threads.rows[sample->thread].key;
    thread.labels = pk_labels_intern(&run->profile.labels, PK_ARRAY_OF(&all));
    if (record_check_labels(thread.labels))
        return pk_fail("%s", record_check_labels(thread.labels));
    sample->labels = thread.labels;
    sample->thread = pk_table_intern(&run->profile.threads, &thread, NULL);
    return NULL;
}
