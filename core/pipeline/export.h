/* The exporters' part of a run: their outputs, and the report that each gets at the end. */
#ifndef CORE_PIPELINE_EXPORT_H
#define CORE_PIPELINE_EXPORT_H

#include "pipeline/analysis.h"

/* Opens the pipeline's outputs. With `dry_run` it touches no pipe or device. */
pk_error *export_open_outputs(struct run *run, bool dry_run);

pk_error *export_begin(struct run *run);

/*
 * An exporter that fails is logged, and does not cost the others. The error that is returned is
 * that of a view which does not fit the profile, or whose processor failed.
 */
pk_error *export_reports(struct run *run, const struct analysis *analysis);

/* Has exporters save what they hold, while the run goes on. The caller frees `*path`. */
pk_error *export_save(struct run *run, char **path);

#endif
