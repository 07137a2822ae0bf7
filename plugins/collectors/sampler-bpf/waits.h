/* Turns what the kernel has timed of waits into records for the processor `offcpu`. */
#ifndef PLUGINS_COLLECTORS_SAMPLER_BPF_WAITS_H
#define PLUGINS_COLLECTORS_SAMPLER_BPF_WAITS_H

#include "base/batch.h"
#include "protocol.h"

/* The kernel's functions that only run our program. A zeroed one is not read yet. */
struct probe_code {
    bool is_read;
    uint32_t count;
    pk_span functions[3];
};

/* Adds a PK_WAITED record for the thread and time of `header`, unless it has no length. */
void waits_add(pk_batch *batch, const pk_record *header, uint64_t nanoseconds, uint64_t flags);

/* The same for the waits that have no sample. */
void waits_add_rest(pk_batch *batch, const pk_record *header, struct untold_waits waits,
                    bool goes_on);

/* Takes the frames of the tracepoint out of a wait's kernel stack. */
void waits_trim_stack(struct probe_code *probe, pk_array *kernel_stack);

#endif
