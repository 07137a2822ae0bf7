/* The threads as observation begins, and the waits that are open as it ends, as in a stuck process.
 */
#ifndef PLUGINS_COLLECTORS_SAMPLER_BPF_SLEEPERS_H
#define PLUGINS_COLLECTORS_SAMPLER_BPF_SLEEPERS_H

#include "program.h"
#include "sampler/recipes.h"

#include <profkit/host.h>

struct sleepers_request {
    const pk_host *host;
    const struct program *program;
    uint32_t event;
    int32_t clock;
    uint32_t stack_limit;
    bool has_stacks;
    const pk_recipes *recipes; /* or NULL */
};

/* Begins to time waits, and tells the processor `offcpu` which threads are running. */
pk_error *sleepers_begin(const struct sleepers_request *request);

/* Call it once waits are no longer timed. It also emits the sums that the kernel still holds. */
pk_error *sleepers_emit(const struct sleepers_request *request);

#endif
