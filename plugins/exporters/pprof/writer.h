/* Writes a pprof profile part by part, through gzip, and keeps its table of strings. */
#ifndef PROFKIT_PPROF_WRITER_H
#define PROFKIT_PPROF_WRITER_H

#include "base/pool.h"
#include "base/text.h"
#include "protobuf/pprof.h"

#include <profkit/error.h>
#include <zlib.h>

#define PPROF_INIT(message) PERFTOOLS__PROFILES__##message##__INIT

typedef struct pprof_writer {
    FILE *stream;
    z_stream gzip;
    pk_bytes pending; /* encoded, and not yet compressed */
    pk_pool strings;
    pk_scratch scratch;
} pprof_writer;

pk_error *writer_open(pprof_writer *writer, FILE *stream);

/* The index of a text in the string table. NULL is the empty text. */
int64_t writer_text(pprof_writer *writer, const char *text);

/* Adds the fields that are set in `part` to the profile. */
void writer_add(pprof_writer *writer, const pprof_profile *part);

/* Adds one element to a repeated field of the profile. */
#define WRITER_ADD_ONE(writer, field, element)     \
    do {                                           \
        __typeof__(element) element_ = (element);  \
        pprof_profile part_ = PPROF_INIT(PROFILE); \
        part_.n_##field = 1;                       \
        part_.field = &element_;                   \
        writer_add((writer), &part_);              \
    } while (0)

/* Writes the string table, ends the file and releases the writer. */
void writer_close(pprof_writer *writer);

#endif
