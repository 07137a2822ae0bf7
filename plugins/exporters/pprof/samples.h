/* Writes a profile's sample types and samples. */
#ifndef PROFKIT_PPROF_SAMPLES_H
#define PROFKIT_PPROF_SAMPLES_H

#include "writer.h"

#include <profkit/report.h>

/* Sets `used[id]` for each location that it refers to. */
void write_samples(pprof_writer *writer, const pk_report *report, bool *used);

#endif
