/* Small dealings with files, clocks and the lists that Linux writes. */
#ifndef PROFKIT_BASE_SYSTEM_H
#define PROFKIT_BASE_SYSTEM_H

#include "base/vector.h"

#include <profkit/error.h>
#include <sys/stat.h>
#include <time.h>

#define PK_MILLISECOND UINT64_C(1000000)
#define PK_SECOND UINT64_C(1000000000)

/* [2] timeout(1) and sudo deliver one request to stop twice: to the process, and to its group. */
#define PK_SAME_REQUEST_WINDOW (500 * PK_MILLISECOND)

typedef PK_VECTOR(int32_t) pk_ids; /* of processes, threads or CPUs */

uint64_t pk_now(clockid_t clock);

/* [2] How many CPUs this process may run on; at least 1. */
uint32_t pk_usable_cpus(void);

/*
 * Opens a regular file for reading, relative to `folder` (or AT_FDCWD). Anything else is never
 * opened, so a FIFO cannot block and a device sees nothing. Returns -1 and sets errno, to EINVAL
 * if the file is not regular.
 */
int pk_open_regular(int folder, const char *path);

/* [2] The path with its symbolic links followed, as far as it exists. To be freed. */
char *pk_resolve_path(const char *path);

/* [2] Whether two paths lead to one regular file, which need not exist. */
bool pk_same_file(const char *a, const char *b);

/* [2] The permissions that the umask gives a new file. No other thread may be making one. */
mode_t pk_new_file_mode(void);

/* [2] The first file of that name on PATH that access() allows `mode`, to be freed; or NULL. */
char *pk_find_on_path(const char *name, int mode);

/* [2] Makes the folders before the last slash of a path. The innermost gets `mode`. */
pk_error *pk_make_folders(const char *path, mode_t mode);

/* [2] Copies what is in a pipe and leaves it there. It waits for content, or the writer's end. */
ssize_t pk_peek_pipe(int fd, void *bytes, size_t room, int milliseconds, bool *has_ended);

/* Where temporary files go: TMPDIR, or else the system's folder for them. */
const char *pk_temporary_folder(void);

/* Opens a new file there for reading and writing. It has no name, so it cannot be left behind. */
pk_error *pk_temporary_file(FILE **file);

/* The failure, with the errno value `number`, to use such a file. It names the folder. */
pk_error *pk_fail_temporary(int number);

/* Tells a file from an earlier one with its inode. 0 where the file system keeps none. */
uint32_t pk_inode_generation(int fd);

/* The text of a small file such as those in /proc, without its last newline; NULL with errno. */
PK_PRINTF(1, 2) char *pk_read_text(const char *path_format, ...);

/* The number that such a file holds, or `otherwise`. */
int64_t pk_read_number(const char *path, int64_t otherwise);

/* Adds the CPUs of a list such as "0-3,8". */
pk_error *pk_parse_cpus(const char *list, pk_ids *cpus);

/* Adds the numeric names in a folder such as /proc/1/task. False with errno if it is unreadable. */
PK_PRINTF(2, 3) bool pk_list_ids(pk_ids *ids, const char *path_format, ...);

bool pk_ids_contain(const pk_ids *ids, int32_t id);

#endif
