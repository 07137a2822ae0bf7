/* Folders and the trees below them. Symbolic links are never followed, nor mounts entered. */
#ifndef DAEMON_FILES_H
#define DAEMON_FILES_H

#include "base/vector.h"

#include <profkit/error.h>

/* The bytes in a file or folder. */
uint64_t tree_size(const char *path);

/* These return 0 or an errno value. What is not there counts as removed. */
int remove_tree(const char *path);
int sync_tree(const char *path);
int sync_file(const char *path);

/* The names in a folder, in the order of strcmp. They live in the arena. */
pk_error *list_names(const char *path, pk_texts *names, pk_arena *arena);

#endif
