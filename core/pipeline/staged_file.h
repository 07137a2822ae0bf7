/*
 * A file that takes the place of its destination only when it is published. Until then it has no
 * name, so that no crash can leave it behind. It is locked while it is open, and one that another
 * run has locked is never replaced.
 */
#ifndef CORE_PIPELINE_STAGED_FILE_H
#define CORE_PIPELINE_STAGED_FILE_H

#include <profkit/error.h>
#include <stdbool.h>

struct staged_file {
    char *destination; /* NULL if this is not in use */
    char *hidden_name; /* where it waits, on a file system that cannot hold it without a name */
    char *old;         /* where the earlier file went; or NULL */
    char *older;       /* where the one before that waits, in case this run fails; or NULL */
    int fd;
    bool is_published;
};

/* `destination` is taken. Only its owner can read the file. */
pk_error *staged_create(struct staged_file *file, char *destination);

/* With `keep_old`, the earlier file gets ".old" added to its name. */
pk_error *staged_publish(struct staged_file *file, bool keep_old);

/* Unless the file is whole, the earlier files get their names back. */
void staged_deinit(struct staged_file *file, bool is_whole);

#endif
