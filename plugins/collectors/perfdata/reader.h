/* Reads one recording from its header to its end, a window of records at a time. */
#ifndef PROFKIT_PERFDATA_READER_H
#define PROFKIT_PERFDATA_READER_H

#include <profkit/host.h>
#include <stdbool.h>

typedef struct reader reader;

/* `path`, which must outlive it, is a file, a folder that perf wrote as one recording, or "-". */
reader *reader_create(const pk_host *host, const char *path, bool unwind_again);
void reader_destroy(reader *self);

/* Reads the header and the features, and begins a source. */
pk_error *reader_open(reader *self);

/* Emits the next window of records. */
pk_error *reader_read(reader *self, bool *finished);

/* How many of its bytes have been walked. */
uint64_t reader_position(const reader *self);

/* Whether the host has been told of the recording. */
bool reader_has_begun(const reader *self);

/* After an error: whether the file is of another kind, rather than damaged. */
bool reader_is_foreign(const reader *self);

/* After an error: whether it was the host's, and no fault of the file. */
bool reader_host_failed(const reader *self);

#endif
