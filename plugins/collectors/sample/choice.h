/* Chooses the sampler for a run, and says which it took and why. */
#ifndef PLUGINS_COLLECTORS_SAMPLE_CHOICE_H
#define PLUGINS_COLLECTORS_SAMPLE_CHOICE_H

#include "sampler/sampler.h"

#define SAMPLER_CHOICES "auto|perf|bpf|ptrace"

struct sampler {
    const pk_sampler_calls *calls; /* NULL until one is prepared */
    void *self;
};

/* Also sets the engine's size of stack copies, whose default depends on the sampler. */
pk_error *sampler_choose(pk_engine *engine, const pk_target *target, struct sampler *sampler);

/* Whether that may be the sampler ptrace, which needs the target to have no other tracer. */
bool sampler_will_trace(const pk_host *host);

#endif
