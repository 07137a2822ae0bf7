/* Keeps what arrives: the recording, and beside it the folder NAME.symbols with its binaries. */
#ifndef REMOTE_STORE_H
#define REMOTE_STORE_H

#include "base/memory.h"

#include <profkit/error.h>

struct store {
    const char *path; /* - for standard output */
    char *draft;      /* the recording's name until its first bytes come; or NULL */
    char *folder;     /* NULL if the recording goes to no plain file, and binaries are dropped */
    int recording;
    int file; /* the binary that is arriving, under `file_draft`; or -1 */
    char *file_path;
    char *file_draft;
    uint64_t recorded; /* bytes, as is the next */
    uint64_t fetched;
    uint32_t files;
};

/* Fails now if the recording could not be written later. Close it after an error too. */
pk_error *store_open(struct store *store, const char *path);

/* The first bytes give an earlier recording the name NAME.old. */
pk_error *store_record(struct store *store, const void *bytes, size_t size);

pk_error *store_begin_file(struct store *store, const char *name, size_t length);

/* A size of 0 ends the file, which only then gets its name. */
pk_error *store_add_to_file(struct store *store, const void *bytes, size_t size);

void store_close(struct store *store);

#endif
