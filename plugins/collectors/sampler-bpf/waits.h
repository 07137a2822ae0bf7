/* Turns what the kernel has timed of waits into records for the processor `offcpu`. */
#ifndef PLUGINS_COLLECTORS_SAMPLER_BPF_WAITS_H
#define PLUGINS_COLLECTORS_SAMPLER_BPF_WAITS_H

#include "base/batch.h"
#include "protocol.h"
#include "sampler/waited.h"

/* Adds a PK_WAITED record for the thread and time of `header`, unless it has no length. */
void waits_add(pk_batch *batch, const pk_record *header, pk_waited told);

/* The same for the waits that have no sample. */
void waits_add_rest(pk_batch *batch, const pk_record *header, struct untold_waits waits,
                    bool goes_on);

/* The same for a wait or a wakeup whose sample comes next. */
void waits_add_record(pk_batch *batch, const pk_record *header, const struct wait_record *record);

#endif
