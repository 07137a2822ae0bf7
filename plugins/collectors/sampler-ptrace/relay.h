/* Turns the helper's messages into records for the host. */
#ifndef PLUGINS_COLLECTORS_SAMPLER_PTRACE_RELAY_H
#define PLUGINS_COLLECTORS_SAMPLER_PTRACE_RELAY_H

#include "perf_event/describe.h"
#include "ptrace/helper.h"
#include "sampler/capture.h"

struct relay {
    const pk_host *host;
    pk_batch batch;
    pk_describer describer;
    pk_held_files files;
    pk_capture capture;
};

void relay_init(struct relay *relay, const pk_host *host);

/* Emits what was there before the run. */
pk_error *relay_describe(struct relay *relay, const pk_target *target);

pk_error *relay_message(struct relay *relay, const pk_message *message, pk_array bytes);
void relay_clear(struct relay *relay);

#endif
