/* Private copies of files, which let profkit close an original and still read it later. */
#ifndef PROFKIT_PERF_EVENT_FILE_COPY_H
#define PROFKIT_PERF_EVENT_FILE_COPY_H

#include "perf_event/mapped_file.h"

#include <stdatomic.h>

/* The bytes that copies take. A zeroed one has made none. Any thread may use it. */
typedef struct pk_copy_budget {
    _Atomic uint64_t in_memory;
    _Atomic uint64_t on_disk;
} pk_copy_budget;

/*
 * Copies a file with its modification time: to memory, up to a 16th of what the machine or our
 * cgroup has, and then to the temporary folder, up to a 16th of its free space. Otherwise -1.
 */
int pk_copy_file(pk_copy_budget *budget, int fd);

/* A file of zeros that takes no room, or -1. */
int pk_blank_file(uint64_t size);

/* Marks a descriptor, and every duplicate of it, for pk_replace_file(). */
void pk_mark_replaceable(int fd);

/*
 * Makes this process let go of the file that is open as `fd`. The host has duplicated it, and
 * unwinders have mapped all `size` bytes of it. Those descriptors and mappings keep their numbers
 * and addresses, and lead to `copy` from now on. Call it on the host's thread.
 */
void pk_replace_file(int fd, pk_file_id id, uint64_t size, int copy);

#endif
