/* Applies timed records, which come in order, to the profile. */
#ifndef CORE_MODEL_TIMELINE_H
#define CORE_MODEL_TIMELINE_H

#include "model/offcpu.h"

#include <profkit/sample.h>
#include <profkit/symbolizer.h>

/* The extensions that symbolizers lend. A table is zeroed if there is none. */
struct stack_makers {
    pk_unwinder unwinder;
    void *unwinder_self;
    pk_code_epochs epochs;
    void *epochs_self;
};

struct timeline {
    struct profile *profile;
    const struct selection *selection;
    struct stack_makers makers;
    struct tasks tasks;
    struct stacks stacks;
    struct offcpu offcpu;
    uint64_t *unwound;
    /* Of the current source */
    enum {
        SPANS_NONE_YET,
        SPANS_IMPLIED,
        SPANS_GIVEN
    } spans;
    uint64_t last_time;
    uint32_t running_event; /* the first event with samples: they stand for time on the CPU */
};

void timeline_init(struct timeline *timeline, struct profile *profile,
                   const struct selection *selection, const struct stack_makers *makers);
void timeline_deinit(struct timeline *timeline);

/* Call these around the records of the profile's current source. */
void timeline_begin_source(struct timeline *timeline);
void timeline_end_source(struct timeline *timeline);

/* Any timed record but a raw sample. Fills in its [host] fields. */
void timeline_apply(struct timeline *timeline, pk_record *record);

/*
 * Places, unwinds and counts a sample. Returns false if the selection leaves it out. The sample's
 * user stack is valid until the next call, and it has a node only if it is to be streamed.
 */
bool timeline_place(struct timeline *timeline, const pk_raw_sample_record *raw, pk_sample *sample);

#endif
