/* Writes a profile's sample types and samples. */
#ifndef PROFKIT_PPROF_SAMPLES_H
#define PROFKIT_PPROF_SAMPLES_H

#include "code.h"

/* Adds the locations that they refer to. */
void write_samples(pprof_writer *writer, const pk_report *report, location_table *locations);

#endif
