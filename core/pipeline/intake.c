#include "pipeline/intake.h"

#include "model/modules.h"
#include "pipeline/apply.h"
#include "pipeline/processing.h"
#include "pipeline/records.h"
#include "pipeline/stream.h"

/* How much is held for ordering. For a collector that advances, it is only a last resort. */
enum {
    BLIND_WINDOW = 32 << 20,
    ADVANCING_WINDOW = 512 << 20
};

void intake_init(struct run *run)
{
    /* A live target needs the other cores, and calls to one exporter must not overlap. */
    bool may_overlap = !run->plan->is_live;
    PK_EACH (stage, &run->plan->exporters)
        may_overlap &= !stage->plugin->exporter.source_records;
    run->conveyor = (struct conveyor){
        .order = &run->order, .apply = apply_records, .context = run, .may_overlap = may_overlap};
}

/* A source's labels and date come before its data, so the filters can judge it by then. */
static bool source_is_taken(struct run *run)
{
    if (run->source_state == SOURCE_UNJUDGED) {
        struct source *source = profile_source(&run->profile);
        source->left_out = !selection_takes_source(&run->plan->selection.sources, source);
        run->source_state = source->left_out ? SOURCE_LEFT_OUT : SOURCE_TAKEN;
    }
    return run->source_state == SOURCE_TAKEN;
}

void intake_end_source(struct run *run)
{
    if (run->source_state == SOURCE_NONE)
        return;
    source_is_taken(run);
    conveyor_release(&run->conveyor, UINT64_MAX, 0);
    conveyor_stop(&run->conveyor);
    apply_end_of_source(run);
    run->source_state = SOURCE_NONE;
    PK_EACH (collector, &run->collectors) {
        (*collector)->events.count = (*collector)->frames.count = 0;
        (*collector)->has_advanced = false;
    }
}

static void define_event(struct run *run, struct instance *collector, pk_event_record *record)
{
    uint32_t index = profile_define_event(&run->profile, &run->profile.events, record);
    pk_fill(&collector->events, record->event + 1);
    collector->events.rows[record->event] = index + 1;
    record->event = index;
}

static pk_error *define_frame(struct instance *collector, pk_frame_record *record)
{
    if (record->frame != collector->frames.count)
        return pk_fail("frame %u is defined where %u is next", record->frame,
                       collector->frames.count);
    record->frame =
        *pk_push(&collector->frames, stacks_define_frame(&collector->run->profile, record));
    return NULL;
}

/* Gives a sample the profile's numbers of its frames, and labels that last. */
static pk_error *adopt_sample(struct instance *collector, pk_raw_sample_record *sample)
{
    struct run *run = collector->run;
    run->uses.count = 0;
    PK_EACH_ROW (pk_frame_use, use, sample->symbolic_stack) {
        if (use->frame >= collector->frames.count)
            return pk_fail("a sample refers to frame %u, which its source has not defined",
                           use->frame);
        pk_push(&run->uses, *use)->frame = collector->frames.rows[use->frame];
    }
    sample->symbolic_stack = PK_ARRAY_OF(&run->uses);
    sample->captured = (pk_array){0};
    if (sample->labels.count)
        sample->labels = pk_labels_intern(&run->queued_labels, sample->labels);
    return NULL;
}

static void define(struct run *run, union any_record *record)
{
    struct profile *profile = &run->profile;
    switch (record->header.kind) {
    case PK_RECORD_PROPERTY:
        profile_set_property(profile, &record->property);
        break;
    case PK_RECORD_COMMAND:
        profile_set_command(profile, &record->command);
        break;
    case PK_RECORD_METRIC:
        profile_define_metric(profile, &record->metric);
        break;
    case PK_RECORD_MODULE:
        record->module.module =
            modules_intern(profile, &record->module.identity, record->header.pid);
        modules_take_content(profile, &record->module);
        break;
    case PK_RECORD_NAMES:
        record->names.module = modules_intern(profile, &record->names.identity, record->header.pid);
        break;
    case PK_RECORD_COUNT:
        if (!source_is_taken(run))
            return;
        profile_add_reading(profile, &record->count);
        break;
    default:
        break;
    }
    stream_to_listeners(run, &record->header);
    processing_pass(run, 0, &record->header);
    if (run->stream.count)
        stream_flush(run);
}

static void begin_source(struct run *run, union any_record *record, uint32_t side)
{
    intake_end_source(run);
    profile_begin_source(&run->profile, &record->source, side);
    timeline_begin_source(&run->timeline);
    run->source_state = SOURCE_UNJUDGED;
    define(run, record);
}

static void take(struct run *run, union any_record *record)
{
    if (!record_is_timed(&record->header)) {
        define(run, record);
    } else if (source_is_taken(run)) {
        if (!(run->wants & PK_WANTS_ORIGINS))
            record->header.origin.count = 0;
        record_pack(record,
                    order_add(&run->order, record->header.time, record_packed_size(record)));
    }
}

static pk_error *take_from(struct instance *collector, const pk_record *theirs)
{
    struct run *run = collector->run;
    union any_record record;
    pk_error *error = record_adopt(&record, theirs);
    if (error)
        return error;
    if (record.header.kind == PK_RECORD_SOURCE) {
        if (collector->plugin->collector.flags & PK_COLLECTOR_LIVE)
            return pk_fail("a live collector cannot begin a source; the host has done that");
        record.header.flags &= ~(uint32_t)PK_SOURCE_LIVE;
        begin_source(run, &record, collector->stage->side);
        return NULL;
    }
    if (run->source_state == SOURCE_NONE) {
        pk_source_record unnamed = {PK_RECORD_HEADER(pk_source_record, PK_RECORD_SOURCE), NULL};
        intake_host_record(run, &unnamed.header, collector->stage->side);
    }
    if (!record_is_timed(&record.header))
        conveyor_drain(&run->conveyor);
    uint32_t *event = record_event_field(&record);
    if (event && (*event >= collector->events.count || !collector->events.rows[*event]))
        return pk_fail("a record refers to event %u, which its source has not defined", *event);
    if (event)
        *event = collector->events.rows[*event] - 1;
    if (record.header.kind == PK_RECORD_EVENT)
        define_event(run, collector, &record.event);
    else if (record.header.kind == PK_RECORD_FRAME)
        error = define_frame(collector, &record.frame);
    else if (record.header.kind == PK_RECORD_RAW_SAMPLE)
        error = adopt_sample(collector, &record.raw_sample);
    if (!error)
        take(run, &record);
    return error;
}

pk_error *intake_emit(struct instance *collector, pk_array batch)
{
    struct run *run = collector->run;
    stream_source_records(run, batch);
    for (uint32_t i = 0; i < batch.count; i++) {
        pk_error *error = take_from(collector, pk_batch_record(batch, i));
        if (error)
            return error;
    }
    size_t window = collector->has_advanced ? ADVANCING_WINDOW : BLIND_WINDOW;
    if (run->order.bytes > window)
        conveyor_release(&run->conveyor, UINT64_MAX, window / 8 * 7);
    return NULL;
}

void intake_host_record(struct run *run, const pk_record *ours, uint32_t side)
{
    stream_source_records(run, (pk_array){&ours, 1, sizeof ours});
    union any_record record;
    memcpy(&record, ours, ours->size);
    if (ours->kind == PK_RECORD_SOURCE)
        begin_source(run, &record, side);
    else
        take(run, &record);
}

void intake_advance(struct instance *collector, uint64_t time)
{
    collector->has_advanced = true;
    collector->advanced_to = time;
    PK_EACH (other, &collector->run->collectors)
        if ((*other)->has_advanced)
            time = PK_MIN(time, (*other)->advanced_to);
    conveyor_release(&collector->run->conveyor, time, 0);
}
