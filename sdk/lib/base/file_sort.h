/* Sorting more rows than should be in memory at once. */
#ifndef PROFKIT_BASE_FILE_SORT_H
#define PROFKIT_BASE_FILE_SORT_H

#include <profkit/error.h>

/*
 * Sorts the rows of a flushed file from pk_temporary_file(). On success `*file` may have been
 * closed, and replaced by another such file.
 */
pk_error *pk_sort_file(FILE **file, size_t row_size, int (*compare)(const void *, const void *));

#endif
