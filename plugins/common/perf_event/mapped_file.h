/*
 * Opens the very file behind a mapping of another process, wherever it can still be reached, and
 * if possible without making its file system busy.
 */
#ifndef PROFKIT_PERF_EVENT_MAPPED_FILE_H
#define PROFKIT_PERF_EVENT_MAPPED_FILE_H

#include <stdbool.h>
#include <stdint.h>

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
    bool existing; /* it was there before we attached */
} pk_mapped_file;

/* Reads a line of /proc/PID/maps, if its permissions match a shell pattern such as "??x?". */
bool pk_parse_maps_line(char *line, const char *permissions, pk_mapped_file *mapped,
                        uint64_t *offset);

/* What an open file does to an attempt to unmount its file system. */
typedef enum pk_mount_effect {
    PK_MOUNT_UNCHANGED, /* nothing: our root, working folder or program is there anyway */
    PK_MOUNT_LINGERS,   /* umount succeeds, but the file system lives on until the file is closed */
    PK_MOUNT_BUSY       /* umount fails */
} pk_mount_effect;

/* Returns -1 if it is out of reach. */
int pk_mapped_file_open(const pk_mapped_file *mapped, pk_mount_effect *effect);

/* A hash that changes whenever the file is written. */
uint64_t pk_file_version(int fd);

/* The same without opening it; 0 if it is out of reach. */
uint64_t pk_mapped_file_version(const pk_mapped_file *mapped);

#endif
