/* Keeps a small row for each sample, and plays the rows back through a view once it has names. */
#ifndef CORE_PIPELINE_REPLAY_H
#define CORE_PIPELINE_REPLAY_H

#include "pipeline/state.h"
#include "report/report.h"

/* A failure ends a live run, and is reported when the file is read. */
void spool_write(struct run *run, struct spool *spool, const void *bytes, size_t size);
pk_error *spool_rewind(struct spool *spool);

pk_replayed_sample replay_row(const struct run *run, const pk_sample *sample);

pk_error *replay_samples(struct run *run, const struct report *report,
                         pk_error *(*take)(void *context, pk_array samples), void *context);

#endif
