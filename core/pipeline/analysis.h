/* From the profile to the report of a view: name the frames, process the stacks, and sum them. */
#ifndef CORE_PIPELINE_ANALYSIS_H
#define CORE_PIPELINE_ANALYSIS_H

#include "pipeline/state.h"
#include "report/report.h"
#include "report/rewrite.h"

/* What all views share. A zeroed one is ready. */
struct analysis {
    struct names names;
    struct profile_stacks collected;
    struct rewrite processed; /* by the processors of the pipeline, if any sees stacks */
    const struct stack_set *stacks;
    bool skips_lines;
    struct tree taken; /* what the profile has forgotten, and the last snapshot still shows */
};

struct view_report {
    struct rewrite processed;
    struct report report;
};

/* Brings it up to the profile as that is now, and names only the frames that are new. */
pk_error *analysis_update(struct run *run, struct analysis *analysis);
void analysis_deinit(struct analysis *analysis);

/* The report of the view with this number. Destroy it after an error too. */
pk_error *view_report_create(struct run *run, const struct analysis *analysis, uint32_t scope,
                             struct view_report **result);
void view_report_destroy(struct view_report **report);

/* A report of the run so far, in place of the exporter's last one. */
pk_error *analysis_snapshot(struct instance *exporter);

#endif
