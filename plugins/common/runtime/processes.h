/*
 * The code of each process as it is now. The host's view comes a tenth of a second later, which is
 * too late to give a sampler a recipe, or to read the names of a process that is about to end.
 */
#ifndef PLUGINS_COMMON_RUNTIME_PROCESSES_H
#define PLUGINS_COMMON_RUNTIME_PROCESSES_H

#include "runtime/state.h"

/* Keeps a record that changes a process, and ignores any other. */
void pk_processes_note(struct pk_runtime_run *run, const pk_record *record);

/* Applies what was noted, up to a time. The host must have got the modules' content. */
void pk_processes_advance(struct pk_runtime_run *run, uint64_t time);

/* Asks the plugins that were not ready, and forgets the processes that are gone. */
void pk_processes_tend(struct pk_runtime_run *run);

/* NULL if it is unknown. */
struct process *pk_processes_find(const struct pk_runtime_run *run, int32_t pid);

void pk_processes_clear(struct pk_runtime_run *run);

#endif
