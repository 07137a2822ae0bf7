/* The files to push, and what tells one recording from another. */
#ifndef PUSH_FILES_H
#define PUSH_FILES_H

#include "base/vector.h"

#include <profkit/host.h>
#include <sys/stat.h>

/* A hash of the file's bytes, so a copy on another machine has the same. */
struct recording_id {
    uint64_t halves[2];
};

struct file {
    const char *path;
    struct recording_id id;
    int64_t size;
    struct timespec changed;
    uint64_t stored_upload; /* the server's latest of it, with its series; or 0 */
    uint64_t stored_series;
};

/* Adds a file, or those that `profkit report` would read of a folder. */
pk_error *files_list(const pk_host *host, const char *path, pk_texts *paths, pk_arena *arena);

pk_error *file_identify(const char *path, struct file *file);

/* Whether it is no longer as it was when it was identified. */
bool file_has_changed(const struct file *file);

#endif
