/* The way in for records: definitions take effect at once, and timed records in order. */
#ifndef CORE_PIPELINE_INTAKE_H
#define CORE_PIPELINE_INTAKE_H

#include "pipeline/state.h"

void intake_init(struct run *run);

pk_error *intake_emit(struct instance *collector, pk_array batch);
void intake_advance(struct instance *collector, uint64_t time);

/* A record of the host's own, which refers to no event. */
void intake_host_record(struct run *run, const pk_record *ours, uint32_t side);

/* Applies every record that is still held. */
void intake_end_source(struct run *run);

#endif
