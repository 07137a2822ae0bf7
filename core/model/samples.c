#include "model/samples.h"

#include "model/edges.h"

bool sample_place(struct timeline *timeline, const pk_raw_sample_record *raw,
                  struct placed_sample *placed)
{
    const pk_record *header = &raw->header;
    pk_array labels = raw->labels.count ? pk_labels_intern(&timeline->profile->labels, raw->labels)
                                        : (pk_array){0};
    struct task *task = placed->task = tasks_thread(&timeline->tasks, header->pid, header->tid);
    uint32_t thread = tasks_describe(&timeline->tasks, task, header->cpu, labels);
    placed->process = tasks_process(&timeline->tasks, task->pid);
    placed->sample = (pk_sample){
        .header = *header,
        .event = raw->event,
        .stack = PK_NONE,
        .thread = thread,
        .truncation = raw->truncation,
        .weight = raw->weight,
        .samples = PK_MAX(raw->samples, 1),
        .code_epoch = raw->header.flags & PK_SAMPLE_HAS_CODE_EPOCH ? raw->code_epoch : 0,
        .comm = task->comm,
        .kernel_stack = raw->kernel_stack,
        .user_stack = raw->user_stack,
        .raw = raw,
        .symbolic_stack = raw->symbolic_stack,
        .labels = labels,
    };
    placed->sample.header.size = sizeof(pk_sample);
    placed->sample.header.kind = PK_RECORD_SAMPLE;
    return thread != PK_NONE;
}

static void call_unwinder(struct unwinding *unwinding, const char *arch, const struct space *space,
                          pk_sample *sample)
{
    if (!unwinding->unwinder.unwind) {
        if (sample->user_stack.count <= 1)
            sample->truncation = PK_TRUNCATED_NO_UNWINDER;
        return;
    }
    pk_unwind_request request = {
        .size = sizeof request,
        .capacity = PK_STACK_DEPTH_LIMIT,
        .sample = sample->raw,
        .arch = arch,
        .mappings = PK_ARRAY_OF(&space->mappings),
        .mappings_version = space->version,
        .addresses = unwinding->addresses,
    };
    pk_unwind_result result = {.size = sizeof result};
    unwinding->unwinder.unwind(unwinding->unwinder_self, &request, &result);
    if (result.count)
        sample->user_stack = (pk_array){unwinding->addresses, result.count, sizeof(uint64_t)};
    sample->truncation = result.truncation;
    sample->header.flags |= result.flags & PK_SAMPLE_JOINED;
}

/* During execve the kernel still holds the registers of the old program, which is gone. */
static void drop_old_program(struct process *process, pk_sample *sample)
{
    if (!sample->user_stack.count)
        return;
    if (pk_mappings_find(&process->space.mappings, *(const uint64_t *)sample->user_stack.rows)) {
        process->in_exec = false;
    } else if (sample->kernel_stack.count) {
        sample->user_stack.count = 0;
        sample->truncation = PK_STACK_WHOLE;
    }
}

static void limit_depth(pk_sample *sample)
{
    uint64_t depth = sample->symbolic_stack.count;
    if (!(sample->header.flags & PK_SAMPLE_SYMBOLIC_ONLY))
        depth += (uint64_t)sample->kernel_stack.count + sample->user_stack.count;
    if (depth > PK_STACK_DEPTH_LIMIT)
        sample->truncation = PK_TRUNCATED_DEPTH;
    if (sample->truncation >= PK_TRUNCATION_REASONS)
        sample->truncation = PK_TRUNCATED_BAD_FRAME;
    sample->kernel_stack.count = PK_MIN(sample->kernel_stack.count, PK_STACK_DEPTH_LIMIT);
    sample->user_stack.count =
        PK_MIN(sample->user_stack.count, PK_STACK_DEPTH_LIMIT - sample->kernel_stack.count);
}

void sample_unwind(const struct timeline *timeline, struct unwinding *unwinding,
                   struct placed_sample *placed)
{
    pk_sample *sample = &placed->sample;
    const struct space *space = &placed->process->space;
    if (space->anonymous_module != PK_NONE && unwinding->epochs.epoch &&
        !(sample->header.flags & PK_SAMPLE_HAS_CODE_EPOCH))
        sample->code_epoch = unwinding->epochs.epoch(unwinding->epochs_self,
                                                     space->anonymous_module, sample->header.time);
    if (sample->raw->registers.count &&
        !(sample->header.flags & (PK_SAMPLE_SYMBOLIC_ONLY | PK_SAMPLE_UNWOUND)))
        call_unwinder(unwinding, profile_source(timeline->profile)->arch, space, sample);
    if (placed->process->in_exec)
        drop_old_program(placed->process, sample);
    limit_depth(sample);
}

static struct maps maps_of(struct timeline *timeline, const struct process *process,
                           const pk_sample *sample)
{
    return (struct maps){&timeline->tasks.kernel, &process->space, sample->code_epoch,
                         sample->header.time};
}

void sample_intern(struct timeline *timeline, struct placed_sample *placed)
{
    pk_sample *sample = &placed->sample;
    struct maps maps = maps_of(timeline, placed->process, sample);
    if (sample->symbolic_stack.count || sample->header.flags & PK_SAMPLE_SYMBOLIC_ONLY) {
        sample->stack = stacks_add_mixed(&timeline->stacks, &maps, sample);
    } else {
        stacks_add(&timeline->stacks, &placed->task->recent, &maps, sample, (pk_weight){0});
        sample->stack = tree_flush(&timeline->profile->tree);
    }
}

void sample_set_waker(struct timeline *timeline, pk_sample *sample, pk_waker waker)
{
    struct profile *profile = timeline->profile;
    pk_thread thread = profile->threads.rows[sample->thread].key;
    sample->waker = thread.waker =
        (pk_waker){profile_text(profile, waker.name), waker.tid, waker.tid ? waker.stack : 0};
    if (timeline->selection->detail.wakers)
        sample->thread = pk_table_intern(&profile->threads, &thread, NULL);
    if (sample->header.flags & PK_SAMPLE_JOIN_WAKER)
        sample->stack =
            stacks_join(profile, sample->stack, waker.name, waker.tid ? waker.stack : PK_NONE);
}

/* A sample outside the window gets no thread. It is weighed only to count the unnamed ones. */
static pk_weight add_to_totals(struct timeline *timeline, const pk_sample *sample, bool in_window)
{
    pk_event *event = profile_event(timeline->profile, sample->event);
    event->samples += sample->samples;
    event->total += sample->weight;
    if (sample->truncation) {
        event->truncated += sample->samples;
        event->truncated_by[sample->truncation] += sample->samples;
    }
    if (sample->header.flags & PK_SAMPLE_JOINED)
        event->joined += sample->samples;
    return (pk_weight){sample->stack,   in_window ? sample->thread : PK_NONE,
                       sample->event,   0,
                       sample->samples, sample->weight};
}

static void count_branches(struct timeline *timeline, const pk_sample *sample, pk_weight owner)
{
    if (!sample->raw->branches.count || !timeline->selection->detail.edges ||
        owner.thread == PK_NONE)
        return;
    struct tasks *tasks = &timeline->tasks;
    int32_t pid = tasks_thread(tasks, sample->header.pid, sample->header.tid)->pid;
    struct maps maps = maps_of(timeline, tasks_process(tasks, pid), sample);
    owner.stack = timeline->selection->edge_stacks ? owner.stack : PK_NONE;
    edges_add_sample(&timeline->stacks, &maps, &owner, sample->raw->branches);
}

bool sample_count(struct timeline *timeline, pk_sample *sample)
{
    pk_record *header = &sample->header;
    bool is_interval = header->flags & PK_SAMPLE_INTERVAL && sample->weight;
    uint64_t begin = PK_MAX(header->time, timeline->window_begin);
    uint64_t end = PK_MIN(header->time + sample->weight, timeline->window_end);
    bool in_window = is_interval ? end > begin : timeline_in_window(timeline, header->time);
    pk_weight weight = add_to_totals(timeline, sample, in_window);
    if (is_interval && in_window) {
        header->time = begin;
        weight.weight = sample->weight = end - begin;
    }
    uint64_t step_end = timeline_step(timeline, header->time, &weight.thread);
    count_branches(timeline, sample, weight);
    /* Each step gets its part of an interval. */
    for (; is_interval && step_end < end; weight.samples = 0) {
        weight.weight = step_end - begin;
        tree_add_weight(&timeline->profile->tree, weight);
        begin = step_end;
        step_end = timeline_step(timeline, begin, &weight.thread);
        weight.weight = end - begin;
    }
    tree_add_weight(&timeline->profile->tree, weight);
    return in_window;
}

void sample_intern_and_count(struct timeline *timeline, struct placed_sample *placed)
{
    const pk_sample *sample = &placed->sample;
    struct maps maps = maps_of(timeline, placed->process, sample);
    pk_weight weight =
        add_to_totals(timeline, sample, timeline_in_window(timeline, sample->header.time));
    stacks_add(&timeline->stacks, &placed->task->recent, &maps, sample, weight);
    count_branches(timeline, sample, weight);
}

bool sample_count_edge(struct timeline *timeline, const pk_edge_record *record, pk_weight *owner)
{
    struct placed_sample placed;
    pk_raw_sample_record raw = {.header = record->header};
    if (!timeline->selection->detail.edges || !sample_place(timeline, &raw, &placed) ||
        !timeline_in_window(timeline, record->header.time))
        return false;
    struct maps maps = maps_of(timeline, placed.process, &placed.sample);
    *owner = (pk_weight){.stack = PK_NONE, .thread = placed.sample.thread, .event = record->event};
    timeline_step(timeline, record->header.time, &owner->thread);
    /* It came with no stack, so filters judge it by where it leads. */
    if (timeline->selection->edge_stacks) {
        uint32_t to = stacks_frame(&timeline->stacks, &maps, record->to);
        owner->stack = tree_add_stack(&timeline->profile->tree, &to, 1);
    }
    edges_add_record(&timeline->stacks, &maps, owner, record);
    return true;
}
