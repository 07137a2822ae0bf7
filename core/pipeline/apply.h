/* Applies timed records, which come in order, to the profile. It may run on the conveyor's thread.
 */
#ifndef CORE_PIPELINE_APPLY_H
#define CORE_PIPELINE_APPLY_H

#include "pipeline/state.h"

/* `context` is the run, and `records` has `pk_record *` rows. */
void apply_records(void *context, pk_array records);

/* Call it after the last record of a source. */
void apply_end_of_source(struct run *run);

#endif
