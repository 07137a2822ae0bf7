#include "pipeline/apply.h"

#include "pipeline/processing.h"
#include "pipeline/stream.h"
#include "support/log.h"

enum {
    FETCH_AHEAD = 8,  /* records */
    FETCH_BYTES = 512 /* of each: a sample with a usual stack */
};

static void imply_span(struct run *run, uint64_t time, uint32_t flags)
{
    pk_span_record span = PK_RECORD_HEADER(pk_span_record, PK_RECORD_SPAN);
    span.time = time;
    span.flags = flags | PK_SPAN_IMPLIED;
    if (!flags || run->timeline.observing)
        timeline_apply(&run->timeline, &span);
    processing_pass(run, 0, &span);
}

static void apply_sample(struct run *run, const pk_raw_sample_record *raw)
{
    struct timeline *timeline = &run->timeline;
    struct placed_sample placed;
    timeline->last_time = PK_MAX(timeline->last_time, raw->header.time);
    if (!sample_place(timeline, raw, &placed))
        return;
    sample_unwind(timeline, &run->unwinding, &placed);
    if (run->sample_takers || timeline->selection->detail.times || raw->symbolic_stack.count ||
        raw->header.flags & (PK_SAMPLE_SYMBOLIC_ONLY | PK_SAMPLE_INTERVAL)) {
        sample_intern(timeline, &placed);
        processing_pass(run, 0, &placed.sample.header);
    } else {
        sample_intern_and_count(timeline, &placed);
    }
}

static void apply_record(struct run *run, pk_record *record)
{
    run->late_records += record->time && record->time < run->released_to;
    run->released_to = PK_MAX(run->released_to, record->time);
    if (!run->timeline.has_begun &&
        (record->kind == PK_RECORD_RAW_SAMPLE || record->kind == PK_RECORD_SWITCH))
        imply_span(run, record->time, 0);
    if (record->kind == PK_RECORD_RAW_SAMPLE) {
        apply_sample(run, (const pk_raw_sample_record *)record);
        return;
    }
    timeline_apply(&run->timeline, record);
    stream_to_listeners(run, record);
    pk_weight owner;
    if (record->kind != PK_RECORD_EDGE)
        processing_pass(run, 0, record);
    else if (sample_count_edge(&run->timeline, (const pk_edge_record *)record, &owner))
        stream_record(run, record, &owner);
}

void apply_records(void *context, pk_array records)
{
    struct run *run = context;
    pk_record *const *rows = records.rows;
    for (uint32_t i = 0; i < records.count; i++) {
        /* They were written on another core. */
        const char *soon = (const char *)rows[PK_MIN(i + FETCH_AHEAD, records.count - 1)];
        for (size_t offset = 0; offset < FETCH_BYTES; offset += CACHE_LINE)
            __builtin_prefetch(soon + offset);
        const pk_raw_sample_record *next = (void *)rows[PK_MIN(i + 1, records.count - 1)];
        if (next->header.kind == PK_RECORD_RAW_SAMPLE)
            stacks_prefetch(&run->timeline.stacks, next->user_stack);
        apply_record(run, rows[i]);
    }
    if (run->stream.count)
        stream_flush(run);
}

void apply_end_of_source(struct run *run)
{
    if (run->timeline.has_begun)
        imply_span(run, run->timeline.last_time, PK_SPAN_END);
    uint64_t earlier = run->samples;
    run->samples = 0;
    PK_EACH (event, &run->profile.events)
        run->samples += event->samples;
    profile_source(&run->profile)->samples = run->samples - earlier;
    if (run->late_records)
        log_write(PK_LOG_INFO, "%s records came too late to be put in order",
                  pk_grouped(run->late_records).text);
    run->released_to = run->late_records = 0;
}
