/*
 * Opens the files that processes map, at once: by the end of a run a file may be deleted or
 * replaced, or its container gone.
 */
#ifndef PROFKIT_PERF_EVENT_MODULES_H
#define PROFKIT_PERF_EVENT_MODULES_H

#include "base/table.h"
#include "elf/build_id.h"

#include <profkit/host.h>

#define PK_MEMFD_PREFIX "/memfd:"

typedef struct pk_file_id {
    uint64_t device;
    uint64_t inode;
} pk_file_id;

/* What the kernel says of a mapping. */
typedef struct pk_mapped_file {
    pk_file_id id;
    uint64_t generation; /* of the inode; 0 if unknown */
    uint64_t start;
    uint64_t end;
    const char *path;
    int32_t pid;
    int32_t tid;
} pk_mapped_file;

/* One version of one file. It stays at its address, and only `announced` ever changes. */
typedef struct pk_held_file {
    int fd;
    pk_build_id build_id;
    const char *path;
    uint64_t version;    /* changes whenever the file is written */
    uint64_t generation; /* as in pk_module_identity */
    bool is_elf;
    bool announced; /* the host has it */
} pk_held_file;

/* A zeroed one is empty. */
typedef struct pk_held_files {
    PK_TABLE(struct {
        pk_file_id key;
        pk_held_file *file;
    })
    files;
    pk_arena arena;
    PK_VECTOR(pk_held_file *) versions;
    uint64_t turned_away; /* mappings whose file was not kept, to leave descriptors for outputs */
} pk_held_files;

/* The very file that is mapped, or NULL if there is none or it is out of reach. */
pk_held_file *pk_hold_file(pk_held_files *held, const pk_mapped_file *mapped);

/* Warns of the files whose names may be missing or wrong. Call it at the end of a run. */
void pk_held_files_warn(const pk_held_files *held, const pk_host *host);

void pk_held_files_clear(pk_held_files *held);

#endif
