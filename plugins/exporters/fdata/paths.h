/* The names of the files that are written, or that BOLT is told to write. */
#ifndef PROFKIT_FDATA_PATHS_H
#define PROFKIT_FDATA_PATHS_H

#include "base/text.h"

#define FDATA_SUFFIX ".fdata"
#define PRE_AGGREGATED_SUFFIX ".preagg"

/* Adds a name from the profile, made fit for a file that people will list and type. */
void append_file_name(pk_scratch *path, const char *name);

/*
 * FOLDER/BINARY[.EVENT]SUFFIX, or the output itself, or its STEM[.BINARY][.EVENT]SUFFIX. `event`
 * is NULL unless there are several. To be freed.
 */
char *profile_path(const char *output, const char *binary, bool several_binaries, const char *event,
                   const char *suffix);

/* The name that cache_collect gives the profile of one process and event. To be freed. */
char *cache_collect_path(const char *folder, int32_t pid, time_t time, const char *event);

#endif
