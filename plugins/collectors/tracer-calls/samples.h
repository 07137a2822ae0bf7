/* Turns what the programs send, and what they sum, into samples. */
#ifndef PLUGINS_COLLECTORS_TRACER_CALLS_SAMPLES_H
#define PLUGINS_COLLECTORS_TRACER_CALLS_SAMPLES_H

#include "base/table.h"
#include "ebpf/object.h"
#include "protocol.h"
#include "runtime/tracer.h"
#include "sampler/capture.h"

/* The pieces of a call whose record has yet to come. Other threads' may lie between them. */
struct assembly {
    int32_t tid; /* 0 if it is free */
    pk_capture capture;
    pk_bytes captured;
};

/* Set the first four fields. */
typedef struct samples {
    const pk_tracing *tracing;
    const pk_host *host;
    uint32_t first_event; /* of functions; the next is of system calls */
    int32_t clock;
    uint64_t clock_offset;
    uint64_t read_until; /* on the monotonic clock */
    struct ring_buffer *ring;
    int sums;
    pk_error *error;
    pk_batch batch;
    PK_VECTOR(struct assembly) assemblies;
    PK_TABLE(struct {
        struct callee key;
        struct sum emitted;
    }) summed;
    struct sum totals[MOST_FUNCTIONS];
} samples;

pk_error *samples_open(samples *self, const struct bpf_object *object);

/* Emits the calls that had ended before this one began. */
pk_error *samples_read(samples *self);
pk_error *samples_read_sums(samples *self);

void samples_close(samples *self);

#endif
