/*
 * The ordered stream for an exporter whose view needs names. It is kept whole in a temporary file,
 * and played back through that view just before the report.
 */
#ifndef CORE_PIPELINE_DEFERRED_H
#define CORE_PIPELINE_DEFERRED_H

#include "pipeline/replay.h"

/* `row` says whose a sample or an edge is. For other records it is zeroed. */
void deferred_keep(struct run *run, const pk_record *record, const pk_replayed_sample *row);

pk_error *deferred_play(struct instance *exporter, const struct report *report);

#endif
