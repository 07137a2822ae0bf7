/* The stages that take a raw sample into the profile, in their order. */
#ifndef CORE_MODEL_SAMPLES_H
#define CORE_MODEL_SAMPLES_H

#include "model/timeline.h"

#include <profkit/symbolizer.h>

/* The extensions that symbolizers lend. A table is zeroed if there is none. */
struct unwinding {
    pk_unwinder unwinder;
    void *unwinder_self;
    pk_code_epochs epochs;
    void *epochs_self;
    uint64_t addresses[PK_STACK_DEPTH_LIMIT];
};

/* A sample with its thread and process. The two move when another is made. */
struct placed_sample {
    pk_sample sample;
    struct task *task;
    struct process *process;
};

/* Finds its thread and process. Returns false if the selection excludes those. */
bool sample_place(struct timeline *timeline, const pk_raw_sample_record *raw,
                  struct placed_sample *placed);

/* Makes its user stack, which is valid until the next call. */
void sample_unwind(const struct timeline *timeline, struct unwinding *unwinding,
                   struct placed_sample *placed);

/* Gives it its node in the tree of stacks. */
void sample_intern(struct timeline *timeline, struct placed_sample *placed);

/* Notes what ended a wait, in its thread's row or in its stack, if a view has a use for that. */
void sample_set_waker(struct timeline *timeline, pk_sample *sample, pk_waker waker);

/* Adds it to the totals and to its node. Returns whether it lies in the window of time. */
bool sample_count(struct timeline *timeline, pk_sample *sample);

/* Does both of those, and faster, for a sample of addresses whose node nobody asks for. */
void sample_intern_and_count(struct timeline *timeline, struct placed_sample *placed);

/* Counts an edge record, unless the selection leaves it out. `owner` gets its thread and stack. */
bool sample_count_edge(struct timeline *timeline, const pk_edge_record *record, pk_weight *owner);

#endif
