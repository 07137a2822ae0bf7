/* Lets a bundled sampler build on the engine, and take its own copies of stacks. */
#ifndef PLUGINS_COMMON_PERF_EVENT_HOOKS_H
#define PLUGINS_COMMON_PERF_EVENT_HOOKS_H

#include "base/batch.h"
#include "perf_event/attachment.h"

enum pk_sample_fate {
    PK_SAMPLE_KEPT,
    PK_SAMPLE_LOST,
    PK_SAMPLE_DROPPED /* it was only there for the hook */
};

typedef struct pk_sampler_hooks {
    void *self;
    uint32_t usual_copy_size; /* these two give the default size of the rings */
    uint32_t least_ring_size;

    /* The events are planned and defined, and about to be opened. */
    void (*change_requests)(void *self, pk_attachment *samples);
    pk_error *(*opened)(void *self, const pk_attachment *samples, size_t ring_size);

    /* Sees each record of the rings in their order. True if it is none of the engine's. */
    bool (*take_record)(void *self, const struct perf_event_header *header);

    /* May add records to go before the sample. What it lends to the sample is emitted at once. */
    enum pk_sample_fate (*complete_sample)(void *self, pk_raw_sample_record *sample,
                                           pk_batch *batch);
} pk_sampler_hooks;

#endif
