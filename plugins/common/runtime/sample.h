/* Unwinds one sample of a process that has a runtime, and adds the runtime's frames. */
#ifndef PLUGINS_COMMON_RUNTIME_SAMPLE_H
#define PLUGINS_COMMON_RUNTIME_SAMPLE_H

#include "runtime/state.h"

/* What it gives the sample is on loan until the next call. */
void pk_runtime_complete(struct pk_runtime_run *run, struct process *owner,
                         pk_raw_sample_record *sample);

#endif
