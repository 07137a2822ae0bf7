#include "model/timeline.h"

#include "model/edges.h"

void timeline_init(struct timeline *timeline, struct profile *profile,
                   const struct selection *selection, const struct stack_makers *makers)
{
    *timeline = (struct timeline){
        .profile = profile,
        .selection = selection,
        .makers = *makers,
        .tasks = {.profile = profile, .selection = selection},
        .offcpu = {.tasks = &timeline->tasks, .stacks = &timeline->stacks},
        .unwound = pk_reallocate(NULL, PK_STACK_DEPTH_LIMIT, sizeof(uint64_t)),
    };
    stacks_init(&timeline->stacks, profile);
}

void timeline_deinit(struct timeline *timeline)
{
    tasks_clear(&timeline->tasks);
    stacks_deinit(&timeline->stacks);
    free(timeline->unwound);
}

void timeline_begin_source(struct timeline *timeline)
{
    tasks_clear(&timeline->tasks);
    offcpu_begin_source(&timeline->offcpu);
    timeline->spans = SPANS_NONE_YET;
    timeline->last_time = 0;
    timeline->running_event = PK_NONE;
}

static uint64_t saturating_sum(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static void begin_span(struct timeline *timeline, uint64_t time, int kind)
{
    struct offcpu *offcpu = &timeline->offcpu;
    if (timeline->spans == SPANS_NONE_YET) {
        offcpu->window_begin = saturating_sum(time, timeline->selection->from);
        offcpu->window_end = saturating_sum(time, timeline->selection->to);
    }
    timeline->spans = kind;
    if (!offcpu->observing)
        offcpu_begin_span(offcpu, time);
}

static void end_span(struct timeline *timeline, uint64_t time)
{
    struct offcpu *offcpu = &timeline->offcpu;
    if (!offcpu->observing)
        return;
    time = PK_MAX(time, offcpu->span_begin);
    profile_source(timeline->profile)->duration += time - offcpu->span_begin;
    offcpu_end_span(offcpu, time);
}

void timeline_end_source(struct timeline *timeline)
{
    end_span(timeline, timeline->last_time);
}

/* Something was measured at this time. */
static void observe(struct timeline *timeline, uint64_t time)
{
    if (timeline->spans == SPANS_NONE_YET)
        begin_span(timeline, time, SPANS_IMPLIED);
    timeline->last_time = PK_MAX(timeline->last_time, time);
}

static struct task *task_of(struct timeline *timeline, const pk_record *record)
{
    return tasks_thread(&timeline->tasks, record->pid, record->tid);
}

static struct whereabouts whereabouts_of(struct timeline *timeline, const struct process *process,
                                         uint64_t time)
{
    return (struct whereabouts){&timeline->tasks.kernel, &process->space, 0, time};
}

static void apply_edge(struct timeline *timeline, const pk_edge_record *record)
{
    const pk_record *header = &record->header;
    uint32_t thread = tasks_describe(&timeline->tasks, task_of(timeline, header), header->cpu);
    if (thread == PK_NONE || !timeline->selection->keep_edges)
        return;
    struct whereabouts where =
        whereabouts_of(timeline, tasks_process(&timeline->tasks, header->pid), header->time);
    edges_add_record(&timeline->stacks, &where, thread, record);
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

static void apply_span(struct timeline *timeline, const pk_span_record *record)
{
    if (record->flags & PK_SPAN_END) {
        end_span(timeline, record->time);
        return;
    }
    begin_span(timeline, record->time, SPANS_GIVEN);
    timeline->last_time = PK_MAX(timeline->last_time, record->time);
    /* Our own collectors ask for switch records, so their absence means that nothing ran. */
    timeline->offcpu.has_switches |= timeline->offcpu.active;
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
        offcpu_settle(&timeline->offcpu, task_of(timeline, record), record->time);
        tasks_exit(tasks, record);
        break;
    case PK_RECORD_SWITCH:
        observe(timeline, record->time);
        offcpu_switch(&timeline->offcpu, task_of(timeline, record), record->time,
                      record->flags & PK_SWITCH_OUT);
        break;
    case PK_RECORD_LOSS:
        apply_loss(timeline, (const pk_loss_record *)record);
        break;
    case PK_RECORD_THROTTLE:
        timeline->profile->events.rows[((const pk_throttle_record *)record)->event].throttled++;
        break;
    case PK_RECORD_EDGE:
        apply_edge(timeline, (const pk_edge_record *)record);
        break;
    default:
        break;
    }
}

static void unwind(struct timeline *timeline, const struct space *space, pk_sample *sample)
{
    const struct stack_makers *makers = &timeline->makers;
    if (!makers->unwinder.unwind) {
        if (sample->user_stack.count <= 1)
            sample->truncation = PK_TRUNCATED_NO_UNWINDER;
        return;
    }
    pk_unwind_request request = {
        .size = sizeof request,
        .capacity = PK_STACK_DEPTH_LIMIT,
        .sample = sample->raw,
        .arch = profile_source(timeline->profile)->arch,
        .mappings = PK_ARRAY_OF(&space->mappings),
        .mappings_version = space->version,
        .addresses = timeline->unwound,
    };
    pk_unwind_result result = {.size = sizeof result};
    makers->unwinder.unwind(makers->unwinder_self, &request, &result);
    if (result.count)
        sample->user_stack = (pk_array){timeline->unwound, result.count, sizeof(uint64_t)};
    sample->truncation = result.truncation;
    sample->header.flags |= result.flags & PK_SAMPLE_JOINED;
}

/* During execve the kernel still holds the registers of the old program, which is gone. */
static void drop_old_program(struct process *process, pk_sample *sample)
{
    if (!sample->user_stack.count)
        return;
    if (space_find(&process->space, *(const uint64_t *)sample->user_stack.rows)) {
        process->in_exec = false;
    } else if (sample->kernel_stack.count) {
        sample->user_stack.count = 0;
        sample->truncation = PK_STACK_WHOLE;
    }
}

static void limit_depth(pk_sample *sample)
{
    sample->kernel_stack.count = PK_MIN(sample->kernel_stack.count, PK_STACK_DEPTH_LIMIT - 1);
    uint32_t room = PK_STACK_DEPTH_LIMIT - sample->kernel_stack.count;
    if (sample->user_stack.count > room) {
        sample->user_stack.count = room;
        sample->truncation = PK_TRUNCATED_DEPTH;
    }
    if (sample->truncation >= PK_TRUNCATION_REASONS)
        sample->truncation = PK_TRUNCATED_BAD_FRAME;
}

static uint64_t code_epoch(const struct timeline *timeline, const struct space *space,
                           const pk_raw_sample_record *raw)
{
    const struct stack_makers *makers = &timeline->makers;
    if (raw->header.flags & PK_SAMPLE_HAS_CODE_EPOCH)
        return raw->code_epoch;
    if (space->anonymous_module == PK_NONE || !makers->epochs.epoch)
        return 0;
    return makers->epochs.epoch(makers->epochs_self, space->anonymous_module, raw->header.time);
}

static void count_sample(struct timeline *timeline, struct task *task, const pk_sample *sample)
{
    pk_event *event = &timeline->profile->events.rows[sample->event];
    event->samples += sample->samples;
    event->total += sample->weight;
    if (sample->truncation) {
        event->truncated += sample->samples;
        event->truncated_by[sample->truncation] += sample->samples;
    }
    if (sample->header.flags & PK_SAMPLE_JOINED)
        event->joined += sample->samples;

    if (event->flags & PK_EVENT_SWITCH_OUT) {
        offcpu_leaving_sample(&timeline->offcpu, task, sample->header.time, sample->stack);
    } else if (sample->event <= timeline->running_event) {
        timeline->running_event = sample->event;
        offcpu_running_sample(&timeline->offcpu, task, sample->header.time, sample->stack);
    }
}

static bool is_in_window(const struct timeline *timeline, uint64_t time)
{
    return (!timeline->selection->from || time >= timeline->offcpu.window_begin) &&
           time <= timeline->offcpu.window_end;
}

bool timeline_place(struct timeline *timeline, const pk_raw_sample_record *raw, pk_sample *sample)
{
    const pk_record *header = &raw->header;
    observe(timeline, header->time);
    struct task *task = task_of(timeline, header);
    uint32_t thread = tasks_describe(&timeline->tasks, task, header->cpu);
    if (thread == PK_NONE)
        return false;
    struct process *process = tasks_process(&timeline->tasks, task->pid);
    *sample = (pk_sample){
        .header = *header,
        .event = raw->event,
        .thread = thread,
        .truncation = raw->truncation,
        .weight = raw->weight,
        .samples = PK_MAX(raw->samples, 1),
        .code_epoch = code_epoch(timeline, &process->space, raw),
        .comm = task->comm,
        .kernel_stack = raw->kernel_stack,
        .user_stack = raw->user_stack,
        .raw = raw,
    };
    sample->header.size = sizeof *sample;
    sample->header.kind = PK_RECORD_SAMPLE;
    if (raw->registers.count)
        unwind(timeline, &process->space, sample);
    if (process->in_exec)
        drop_old_program(process, sample);
    limit_depth(sample);

    struct whereabouts where = whereabouts_of(timeline, process, header->time);
    where.code_epoch = sample->code_epoch;
    bool selected = is_in_window(timeline, header->time);
    pk_weight weight = {PK_NONE, thread, raw->event, 0, sample->samples, sample->weight};
    stacks_add(&timeline->stacks, &task->recent, &where, sample,
               selected ? weight : (pk_weight){0});
    bool needs_node = timeline->selection->stream_timed || timeline->offcpu.active;
    sample->stack = needs_node ? tree_settle(&timeline->profile->tree) : PK_NONE;
    count_sample(timeline, task, sample);
    if (selected && timeline->selection->keep_edges)
        edges_add_sample(&timeline->stacks, &where, thread, raw);
    return selected;
}
