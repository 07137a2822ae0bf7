/*
 * Gives a live collector's samples the frames of the runtime plugins. The collector emits through
 * `host`, and all else happens on the way. Each file of this folder uses only those before it:
 *
 *     launch       what the plugins do before a command is launched
 *     state        what they share
 *     frames       numbering and defining frames
 *     images       which module is which runtime, and its symbols
 *     thread_locals
 *                  where a module's thread-local variables are
 *     process      one process with a runtime, and the calls that its plugin gets
 *     processes    the code of every process, ahead of the host's ordered view of it
 *     ties         where a runtime's frames go among the native ones
 *     sample       unwinding and walking one sample
 *     runtimes     the host that a collector sees
 *
 * Samples are completed as they arrive, and not in order of time: by then the process may be gone.
 */
#ifndef PLUGINS_COMMON_RUNTIME_RUNTIMES_H
#define PLUGINS_COMMON_RUNTIME_RUNTIMES_H

#include "runtime/launch.h"
#include "sampler/recipes.h"

#include <profkit/host.h>

typedef struct pk_runtimes {
    pk_host host; /* outside a run it only passes records on */
    const pk_host *real_host;
    pk_recipes *recipes;          /* for the sampler; NULL outside a run */
    struct pk_runtime_run *state; /* likewise */
    pk_preparations preparations;
} pk_runtimes;

void pk_runtimes_init(pk_runtimes *self, const pk_host *host);

/* Call it just before a command is forked, and then begin the run. */
void pk_runtimes_prepare(pk_runtimes *self, pk_array command);

/* Begins a run, unless no runtime plugin is installed. Call it before the sampler is prepared. */
void pk_runtimes_begin(pk_runtimes *self, int32_t clock);

/* Acts on what has been emitted. Call it after the sampler has opened, and after each read. */
pk_error *pk_runtimes_update(pk_runtimes *self);

/* Says what was missed, and ends the run. Call it when the sampler is gone. */
void pk_runtimes_end(pk_runtimes *self);

#endif
