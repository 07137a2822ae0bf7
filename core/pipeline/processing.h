/* Passes ordered records through the processors, and what they let by into the profile and on. */
#ifndef CORE_PIPELINE_PROCESSING_H
#define CORE_PIPELINE_PROCESSING_H

#include "pipeline/state.h"

/* Starts at the processor numbered `first`. */
void processing_pass(struct run *run, uint32_t first, pk_record *record);

/* What processors ask of their host. */
pk_error *processing_emit(struct instance *processor, pk_array batch);
uint32_t processing_define_event(struct run *run, const pk_event_record *theirs);
pk_error *processing_add_label(struct run *run, pk_sample *sample, pk_label label);

#endif
