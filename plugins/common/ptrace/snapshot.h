/* A thread's registers and stacks, as bytes that hold no pointers and can go to another process. */
#ifndef PLUGINS_COMMON_PTRACE_SNAPSHOT_H
#define PLUGINS_COMMON_PTRACE_SNAPSHOT_H

#include "perf_event/settings.h"
#include "ptrace/address_space.h"
#include "sampler/capture.h"

/* Of a thread that stands still. Both may read the mappings again. */
void pk_snapshot_take(pk_bytes *snapshot, const pk_task *task, pk_address_space *space,
                      const pk_sampling *sampling, const pk_registers *registers);

/*
 * Of a thread that sleeps on, with the few registers that /proc shows. False if it has run since
 * `times` were read, which must have been before `place`.
 */
bool pk_snapshot_take_asleep(pk_bytes *snapshot, pk_task *task, pk_address_space *space,
                             const pk_sampling *sampling, const pk_task_place *place,
                             const pk_task_times *times);

/* Puts it in a sample, on loan from both the snapshot and the capture. An empty one has no stack.
 */
void pk_snapshot_lend(pk_array snapshot, pk_capture *capture, pk_raw_sample_record *sample);

#endif
