/*
 * Derives the events `off-cpu` and `wall`. A wait is charged to the stack with which its thread
 * left the CPU. Time on the CPU is charged to the thread's next sample, or else to its last one.
 * So for each thread, wall time is the time for which it was observed.
 */
#ifndef CORE_MODEL_OFFCPU_H
#define CORE_MODEL_OFFCPU_H

#include "model/tasks.h"

enum {
    SIDE_COUNT = PK_SIDE_AFTER + 1
};

struct offcpu {
    struct tasks *tasks;
    struct stacks *stacks;
    /* Of the current source */
    bool active;       /* it has switch records, or samples of switches */
    bool has_switches; /* it has the records, so every change of state is seen */
    bool observing;
    uint64_t span_begin;
    uint64_t window_begin; /* what the time filter lets through, on the source's clock */
    uint64_t window_end;
    /* By side, then off-cpu and wall */
    bool derived[SIDE_COUNT];
    pk_cell totals[SIDE_COUNT][2];
};

void offcpu_begin_source(struct offcpu *offcpu);
void offcpu_activate(struct offcpu *offcpu);

void offcpu_begin_span(struct offcpu *offcpu, uint64_t time);
void offcpu_end_span(struct offcpu *offcpu, uint64_t time);

void offcpu_switch(struct offcpu *offcpu, struct task *task, uint64_t time, bool out);

/* A sample taken as the thread leaves the CPU, and one of the event that stands for running. */
void offcpu_leaving_sample(struct offcpu *offcpu, struct task *task, uint64_t time, uint32_t stack);
void offcpu_running_sample(struct offcpu *offcpu, struct task *task, uint64_t time, uint32_t stack);

/* Charges all that is open of a thread's time. */
void offcpu_settle(struct offcpu *offcpu, struct task *task, uint64_t time);

/* Adds the derived events after the recorded ones. The tree must be sealed. */
void offcpu_finish(struct offcpu *offcpu);

#endif
