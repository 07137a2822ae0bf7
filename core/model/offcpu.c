#include "model/offcpu.h"

enum derived {
    OFF_CPU,
    WALL,
    DERIVED_COUNT
};

/* Their true indexes are only known once every source has defined its events. */
#define FIRST_PROVISIONAL_EVENT (PK_NONE - SIDE_COUNT * DERIVED_COUNT)

void offcpu_begin_source(struct offcpu *offcpu)
{
    offcpu->active = offcpu->has_switches = offcpu->observing = false;
}

void offcpu_activate(struct offcpu *offcpu)
{
    offcpu->active = offcpu->tasks->selection->derive_off_cpu;
    offcpu->derived[profile_source(offcpu->tasks->profile)->side] |= offcpu->active;
}

static void charge(struct offcpu *offcpu, struct task *task, enum derived derived, uint32_t stack,
                   uint64_t all, uint64_t selected)
{
    struct profile *profile = offcpu->tasks->profile;
    uint32_t thread = all ? tasks_describe(offcpu->tasks, task, task->described.cpu) : PK_NONE;
    if (thread == PK_NONE)
        return;
    uint32_t side = profile_source(profile)->side;
    offcpu->totals[side][derived].samples++;
    offcpu->totals[side][derived].self += all;
    if (!selected)
        return;
    pk_weight weight = {
        .stack = stack == PK_NONE ? stacks_unknown(offcpu->stacks) : stack,
        .thread = thread,
        .event = FIRST_PROVISIONAL_EVENT + side * DERIVED_COUNT + derived,
        .samples = 1,
        .weight = selected,
    };
    tree_add_weight(&profile->tree, weight);
}

static void end_wait(struct offcpu *offcpu, struct task *task, uint64_t time)
{
    struct activity *activity = &task->activity;
    uint64_t begin = PK_MAX(activity->since, offcpu->window_begin);
    uint64_t end = PK_MIN(time, offcpu->window_end);
    uint64_t selected = end > begin ? end - begin : 0;
    charge(offcpu, task, OFF_CPU, activity->wait_stack, time - activity->since, selected);
    charge(offcpu, task, WALL, activity->wait_stack, time - activity->since, selected);
    activity->wait_stack = PK_NONE;
}

static void charge_run(struct offcpu *offcpu, struct task *task, uint64_t time)
{
    struct activity *activity = &task->activity;
    bool selected = time >= offcpu->window_begin && time <= offcpu->window_end;
    charge(offcpu, task, WALL, activity->run_stack, activity->ran, selected ? activity->ran : 0);
    activity->ran = 0;
}

static bool is_followed(const struct offcpu *offcpu, const struct task *task)
{
    /* Thread 0 is what an idle CPU runs. */
    return offcpu->active && offcpu->observing && task->key > 0 && !task->exited;
}

/* Ends the current state. If that is unknown, it was `assumed` since observation began. */
static void end_state(struct offcpu *offcpu, struct task *task, uint64_t time, int assumed)
{
    struct activity *activity = &task->activity;
    if (activity->state == ACTIVITY_UNKNOWN) {
        activity->state = assumed;
        activity->since = offcpu->has_switches ? PK_MAX(activity->since, offcpu->span_begin) : time;
    }
    time = PK_MAX(time, activity->since);
    if (activity->state == ACTIVITY_RUNNING)
        activity->ran += time - activity->since;
    else
        end_wait(offcpu, task, time);
    activity->since = time;
}

void offcpu_switch(struct offcpu *offcpu, struct task *task, uint64_t time, bool out)
{
    offcpu->has_switches = true;
    if (!offcpu->active)
        offcpu_activate(offcpu);
    if (!is_followed(offcpu, task))
        return;
    /* The sample of a switch comes just before its record, and has begun the wait. */
    if (!out || task->activity.state != ACTIVITY_LEAVING)
        end_state(offcpu, task, time, out ? ACTIVITY_RUNNING : ACTIVITY_WAITING);
    task->activity.state = out ? ACTIVITY_WAITING : ACTIVITY_RUNNING;
}

void offcpu_leaving_sample(struct offcpu *offcpu, struct task *task, uint64_t time, uint32_t stack)
{
    if (!is_followed(offcpu, task))
        return;
    end_state(offcpu, task, time, ACTIVITY_RUNNING);
    task->activity.state = ACTIVITY_LEAVING;
    task->activity.wait_stack = stack;
}

void offcpu_running_sample(struct offcpu *offcpu, struct task *task, uint64_t time, uint32_t stack)
{
    /* An interrupt can still take a sample between the sample of a switch and its record. */
    if (!is_followed(offcpu, task) ||
        (offcpu->has_switches && task->activity.state == ACTIVITY_LEAVING))
        return;
    end_state(offcpu, task, time, ACTIVITY_RUNNING);
    task->activity.state = ACTIVITY_RUNNING;
    task->activity.run_stack = stack;
    charge_run(offcpu, task, time);
}

static void settle(struct offcpu *offcpu, struct task *task, uint64_t time, int assumed)
{
    if (!is_followed(offcpu, task))
        return;
    end_state(offcpu, task, time, assumed);
    charge_run(offcpu, task, time);
    task->activity.state = ACTIVITY_UNKNOWN;
}

void offcpu_settle(struct offcpu *offcpu, struct task *task, uint64_t time)
{
    settle(offcpu, task, time, ACTIVITY_RUNNING);
}

void offcpu_begin_span(struct offcpu *offcpu, uint64_t time)
{
    offcpu->observing = true;
    offcpu->span_begin = time;
}

void offcpu_end_span(struct offcpu *offcpu, uint64_t time)
{
    PK_EACH (task, &offcpu->tasks->threads)
        settle(offcpu, task, time, ACTIVITY_WAITING);
    offcpu->observing = false;
}

void offcpu_finish(struct offcpu *offcpu)
{
    static const char *const names[DERIVED_COUNT] = {"off-cpu", "wall"};
    struct profile *profile = offcpu->tasks->profile;
    uint32_t recorded = profile->events.count;
    uint32_t indexes[SIDE_COUNT * DERIVED_COUNT] = {0};
    for (uint32_t i = 0; i < PK_COUNT_OF(indexes); i++) {
        uint32_t side = i / DERIVED_COUNT;
        if (!offcpu->derived[side])
            continue;
        const pk_cell *total = &offcpu->totals[side][i % DERIVED_COUNT];
        indexes[i] = profile->events.count;
        pk_push(&profile->events, (pk_event){
                                      .name = profile_text(profile, names[i % DERIVED_COUNT]),
                                      .unit = profile_text(profile, "ns"),
                                      .scale = 1,
                                      .flags = PK_EVENT_SAMPLED | PK_EVENT_DERIVED,
                                      .side = side,
                                      .samples = total->samples,
                                      .total = total->self,
                                  });
    }
    if (profile->events.count == recorded)
        return;
    PK_EACH (row, &profile->tree.weights)
        if (row->event >= FIRST_PROVISIONAL_EVENT)
            row->event = indexes[row->event - FIRST_PROVISIONAL_EVENT];
}
