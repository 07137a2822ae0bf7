/* Puts the records of a HIPERF_PB_ stream into words, with the names that earlier ones gave. */
#ifndef PROFKIT_HIPERF_DESCRIBE_H
#define PROFKIT_HIPERF_DESCRIBE_H

#include "base/table.h"
#include "base/text.h"
#include "protobuf/hiperf_stream.h"

typedef struct known_file {
    uint32_t key; /* its id */
    const char *path;
    pk_array functions; /* const char * */
} known_file;

/* A zeroed one is ready. */
typedef struct describer {
    pk_array events; /* const char * */
    PK_TABLE(known_file) files;
    pk_arena names; /* all printable */
    pk_scratch scratch;
    pk_scratch text;
} describer;

/* One or more lines with no last newline, valid until the next call. */
const char *describe(describer *state, const pk_hiperf_record *record);

void describer_clear(describer *state);

#endif
