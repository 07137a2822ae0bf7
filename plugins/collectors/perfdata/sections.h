/* Feature sections: what a recording says about its machine, its events and its files. */
#ifndef PROFKIT_PERFDATA_SECTIONS_H
#define PROFKIT_PERFDATA_SECTIONS_H

#include "input.h"
#include "recording.h"

/* A damaged feature costs no sample, so these warn of it and go on. */
void sections_read(recording *file, const input *source, uint32_t feature, pk_perf_section place);
void sections_read_record(recording *file, pk_cursor body);

/* Entries of the build id feature, each of which is a whole record in a pipe. */
void sections_read_build_ids(recording *file, pk_cursor *entries);

#endif
