/* Judges a diff for `fail-above`. */
#ifndef CORE_REPORT_GATE_H
#define CORE_REPORT_GATE_H

#include "report/state.h"

/* An error if a side has no sample that passes the filters, so that there is nothing to compare. */
pk_error *gate_check_samples(const struct report *report, const struct profile *profile);

/* An error that names the worst growth above `percent`, if there is any beyond noise. */
pk_error *gate_check_growth(const struct report *report, double percent);

#endif
