#include "model/timeline.h"

#include "base/text.h"

enum {
    STEP_LIMIT = 100000
};

void timeline_init(struct timeline *timeline, struct profile *profile,
                   const struct selection *selection)
{
    *timeline = (struct timeline){
        .profile = profile,
        .selection = selection,
        .tasks = {.profile = profile, .selection = selection},
    };
    stacks_init(&timeline->stacks, profile, selection->stacks);
}

void timeline_deinit(struct timeline *timeline)
{
    tasks_clear(&timeline->tasks);
    stacks_deinit(&timeline->stacks);
}

void timeline_begin_source(struct timeline *timeline)
{
    tasks_clear(&timeline->tasks);
    timeline->has_begun = timeline->observing = false;
    timeline->last_time = timeline->window_begin = 0;
    timeline->window_end = UINT64_MAX;
}

void timeline_count_time(struct timeline *timeline, uint64_t time)
{
    struct source *source = profile_source(timeline->profile);
    if (timeline->observing && time > source->end) {
        source->duration += time - source->end;
        source->end = time;
    }
}

static uint64_t saturating_sum(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

uint64_t timeline_step(struct timeline *timeline, uint64_t time, uint32_t *thread)
{
    const struct selection *selection = timeline->selection;
    if (!selection->detail.times || *thread == PK_NONE)
        return UINT64_MAX;
    uint64_t start = profile_source(timeline->profile)->start, step = selection->time_step;
    uint64_t number = (PK_MAX(time, start) - start) / step;
    uint64_t last = selection->from / step + STEP_LIMIT - 1;
    if (number > last)
        profile_log(timeline->profile, PK_LOG_WARNING,
                    "there are over %s steps of time, so the last one holds all the rest; give a "
                    "longer --time-step, or a range with --time",
                    pk_grouped(STEP_LIMIT).text);
    pk_thread row = timeline->profile->threads.rows[*thread].key;
    row.time = PK_MIN(number, last) * step;
    *thread = pk_table_intern(&timeline->profile->threads, &row, NULL);
    return number > last ? UINT64_MAX : saturating_sum(start + row.time, step);
}

static void apply_span(struct timeline *timeline, const pk_span_record *span)
{
    const struct selection *selection = timeline->selection;
    if (span->flags & PK_SPAN_END) {
        timeline_count_time(timeline, span->time);
        timeline->observing = false;
        return;
    }
    if (!timeline->has_begun) {
        profile_source(timeline->profile)->start = span->time;
        timeline->window_begin = selection->from ? saturating_sum(span->time, selection->from) : 0;
        timeline->window_end = saturating_sum(span->time, selection->to);
    }
    if (!timeline->observing)
        profile_source(timeline->profile)->end = span->time;
    timeline->has_begun = timeline->observing = true;
    timeline->last_time = PK_MAX(timeline->last_time, span->time);
}

static void apply_loss(struct timeline *timeline, const pk_loss_record *record)
{
    if (record->event != PK_NONE)
        timeline->profile->events.rows[record->event].lost += record->lost;
    else if (record->lost)
        profile_log(timeline->profile, PK_LOG_WARNING,
                    "records of mappings, thread names or switches were lost, so some samples may "
                    "lack names or be in the wrong module; use larger rings");
}

void timeline_apply(struct timeline *timeline, pk_record *record)
{
    struct tasks *tasks = &timeline->tasks;
    switch (record->kind) {
    case PK_RECORD_SPAN:
        apply_span(timeline, record);
        break;
    case PK_RECORD_MAPPING:
        ((pk_mapping_record *)record)->module = tasks_map(tasks, (pk_mapping_record *)record);
        break;
    case PK_RECORD_THREAD_NAME:
        tasks_name(tasks, (const pk_thread_name_record *)record);
        break;
    case PK_RECORD_FORK:
        tasks_fork(tasks, (const pk_fork_record *)record);
        break;
    case PK_RECORD_EXIT:
        tasks_exit(tasks, record);
        break;
    case PK_RECORD_SWITCH:
        timeline->last_time = PK_MAX(timeline->last_time, record->time);
        break;
    case PK_RECORD_LOSS:
        apply_loss(timeline, (const pk_loss_record *)record);
        break;
    case PK_RECORD_THROTTLE:
        timeline->profile->events.rows[((const pk_throttle_record *)record)->event].throttled++;
        break;
    default:
        break;
    }
}
