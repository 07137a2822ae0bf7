/*
 * Keeps the content of the files that processes map, since by the end of a run a file may be
 * deleted or replaced, or its container gone.
 *
 * An open file keeps its blocks allocated after it is deleted, and keeps its file system from being
 * unmounted. Waiting for the process to exit is too late, since the target goes on before we hear
 * of that. So a file that is likely to get in its way is copied and closed at once. The others stay
 * open, which costs nothing, and are swapped for a copy if they turn out to be in the way after
 * all.
 */
#ifndef PROFKIT_PERF_EVENT_MODULES_H
#define PROFKIT_PERF_EVENT_MODULES_H

#include "base/table.h"
#include "elf/build_id.h"
#include "perf_event/file_copy.h"

#include <profkit/host.h>

#define PK_MEMFD_PREFIX "/memfd:"

/* One version of one file. It stays at its address, and only the last three fields ever change. */
typedef struct pk_held_file {
    struct pk_held_file *older; /* the next in the list of all */
    int fd;
    bool shares_fd; /* it is that of an older copy with the same content */
    pk_build_id build_id;
    pk_mapped_file first_mapping;
    pk_mount_effect mount_effect;
    uint64_t size;
    uint64_t version;    /* from pk_file_version() */
    uint64_t generation; /* as in pk_module_identity */
    bool is_elf;
    bool is_new;      /* it was written during the run, or just before */
    bool was_deleted; /* already when it was opened */
    atomic_bool is_copy;
    bool is_blank;  /* there was no room for the copy */
    bool announced; /* the host has it */
} pk_held_file;

/* A zeroed one is empty. One thread may add files while the host's releases them. */
typedef struct pk_held_files {
    PK_TABLE(struct {
        pk_file_id key;
        pk_held_file *file;
    })
    files;
    pk_arena arena;
    _Atomic(pk_held_file *) newest;
    uint32_t descriptors;
    time_t began;
    pk_copy_budget copies;
    uint64_t turned_away; /* mappings whose file was not kept, to leave descriptors for outputs */

    uint64_t next_release;
    uint32_t dropped; /* files that were released with no room for a copy */
} pk_held_files;

/* The content of the file that is mapped, or NULL if there is none or it is out of reach. */
pk_held_file *pk_hold_file(pk_held_files *held, const pk_mapped_file *mapped);

/*
 * Swaps for a copy each open file that was deleted, or whose process has left a file system that
 * could be unmounted. Call it often, on the host's thread.
 */
void pk_held_files_release(pk_held_files *held);

/* Warns of the files whose names may be missing or wrong. Call it at the end of a run. */
void pk_held_files_warn(const pk_held_files *held, const pk_host *host);

void pk_held_files_clear(pk_held_files *held);

#endif
