/* Finds the few functions of the kernel that the stacks of waits and wakers are judged by. */
#ifndef PLUGINS_COLLECTORS_SAMPLER_BPF_KERNEL_CODE_H
#define PLUGINS_COLLECTORS_SAMPLER_BPF_KERNEL_CODE_H

#include "protocol.h"

#include <profkit/abi.h>

#define PROBE_SPANS 6

/* The functions that only run our programs. */
struct probe_code {
    pk_span functions[PROBE_SPANS];
};

/* Fills in the probe's code, and the contexts of the settings. Hidden addresses leave both empty.
 */
void kernel_code_find(struct probe_code *probe, struct settings *settings);

/* Takes the frames of the tracepoint out of a kernel stack. */
void kernel_code_trim(const struct probe_code *probe, pk_array *kernel_stack);

#endif
