#include "perf_event/mapped_file.h"

#include "base/system.h"
#include "base/table.h"
#include "base/text.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#define PROC "/proc/"

enum {
    PLACES_PER_THREAD = 3,
    PLACES = 1 + 2 * PLACES_PER_THREAD,
    HELPER_STACK_SIZE = 64 << 10
};

/* A line reads: start-end permissions offset major:minor inode path. */
bool pk_parse_maps_line(char *line, const char *permissions, pk_mapped_file *mapped,
                        uint64_t *offset)
{
    mapped->start = strtoull(line, &line, 16);
    mapped->end = strtoull(line + (*line == '-'), &line, 16);
    line += *line == ' ';
    if (fnmatch(permissions, strsep(&line, " "), 0) != 0 || !line)
        return false;
    *offset = strtoull(line, &line, 16);
    unsigned major = strtoul(line, &line, 16);
    unsigned minor = strtoul(line + (*line == ':'), &line, 16);
    mapped->id = (pk_file_id){makedev(major, minor), strtoull(line, &line, 10)};
    mapped->path = line + strspn(line, " ");
    return true;
}

/* ---- Finding it ---- */

/* The main thread's links are gone if it has ended before the others, so both ids are tried. */
static int32_t thread_of_place(const pk_mapped_file *mapped, int place)
{
    return place <= PLACES_PER_THREAD ? mapped->tid : mapped->pid;
}

/* Place 0 is the path in our own mount namespace. The others lead through the process. */
static char *path_of_place(const pk_mapped_file *mapped, int place)
{
    if (place == 0)
        return pk_strdup(mapped->path);
    int32_t id = thread_of_place(mapped, place);
    switch (place % PLACES_PER_THREAD) {
    case 1:
        return pk_format(PROC "%d/root%s", id, mapped->path);
    case 2: /* only for root */
        return pk_format(PROC "%d/map_files/%" PRIx64 "-%" PRIx64, id, mapped->start, mapped->end);
    default:
        return pk_format(PROC "%d/exe", id);
    }
}

static bool get_status(int folder, const char *path, struct statx *status)
{
    return statx(folder, path, AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_MNT_ID, status) == 0;
}

static uint64_t device_of(const struct statx *status)
{
    return makedev(status->stx_dev_major, status->stx_dev_minor);
}

static uint32_t file_system_type(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 ? (uint32_t)system.f_type : 0;
}

/* Through the process, the inode is proof enough. In our own namespace the device must match. */
static bool is_at(const pk_mapped_file *mapped, int place, const char *path, struct statx *status)
{
    if (!get_status(AT_FDCWD, path, status) || !S_ISREG(status->stx_mode) ||
        status->stx_ino != mapped->id.inode)
        return false;
    if (place > 0 || device_of(status) == mapped->id.device)
        return true;
    /* These give stat() another device than the one that mappings name. */
    uint32_t type = file_system_type(path);
    return type == OVERLAYFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC;
}

static uint64_t version_of(const struct statx *status)
{
    const uint64_t marks[] = {status->stx_size, (uint64_t)status->stx_mtime.tv_sec,
                              status->stx_mtime.tv_nsec};
    return pk_hash(marks, sizeof marks);
}

uint64_t pk_file_version(int fd)
{
    struct statx status;
    return get_status(fd, "", &status) ? version_of(&status) : 0;
}

uint64_t pk_mapped_file_version(const pk_mapped_file *mapped)
{
    for (int place = 0; place < PLACES; place++) {
        PK_AUTO_FREE char *path = path_of_place(mapped, place);
        struct statx status;
        if (is_at(mapped, place, path, &status))
            return version_of(&status);
    }
    return 0;
}

/* ---- Opening it through a clone of its mount, which leaves the original free to unmount ---- */

typedef struct clone_request {
    int proc;
    int user_namespace;
    int mount_namespace;
    const char *path; /* below `proc` */
    int tree;         /* the result */
} clone_request;

/* It shares our memory and descriptors, and so may only make system calls. */
__attribute__((no_sanitize("address", "thread"))) static int clone_in_helper(void *argument)
{
    clone_request *request = argument;
    if (syscall(SYS_setns, request->mount_namespace, CLONE_NEWNS) == 0 ||
        (syscall(SYS_setns, request->user_namespace, CLONE_NEWUSER) == 0 &&
         syscall(SYS_setns, request->mount_namespace, CLONE_NEWNS) == 0))
        request->tree = (int)syscall(SYS_open_tree, request->proc, request->path,
                                     OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
    return 0;
}

static int open_namespace(int32_t tid, const char *kind)
{
    PK_AUTO_FREE char *path = pk_format(PROC "%d/ns/%s", tid, kind);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static bool shares_our_mounts(int32_t tid)
{
    PK_AUTO_FREE char *path = pk_format(PROC "%d/ns/mnt", tid);
    struct stat theirs;
    struct stat ours;
    return stat(path, &theirs) != 0 || stat(PROC "self/ns/mnt", &ours) != 0 ||
           theirs.st_ino == ours.st_ino;
}

/*
 * A mount can only be cloned from inside its namespace, which a process with threads may not enter.
 * A short-lived helper process does. That is allowed to root, and to the namespace's owner.
 */
static int clone_in_namespace_of(int32_t tid, const char *path)
{
    PK_AUTO_CLOSE int proc = open(PROC, O_PATH | O_CLOEXEC);
    PK_AUTO_CLOSE int users = open_namespace(tid, "user");
    PK_AUTO_CLOSE int mounts = open_namespace(tid, "mnt");
    PK_AUTO_FREE char *stack = pk_allocate(HELPER_STACK_SIZE, 1);
    clone_request request = {proc, users, mounts, path + strlen(PROC), -1};
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t helper = clone(clone_in_helper, stack + HELPER_STACK_SIZE,
                         CLONE_VM | CLONE_FILES | CLONE_VFORK, &request);
    if (helper > 0)
        waitpid(helper, NULL, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return request.tree;
}

static int open_through_clone(const pk_mapped_file *mapped, int place, const char *path)
{
    int32_t tid = thread_of_place(mapped, place);
    PK_AUTO_CLOSE int tree =
        place == 0 || shares_our_mounts(tid)
            ? (int)syscall(SYS_open_tree, AT_FDCWD, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC)
            : clone_in_namespace_of(tid, path);
    PK_AUTO_FREE char *link = pk_format(PROC "self/fd/%d", tree);
    return tree < 0 ? -1 : pk_open_regular(AT_FDCWD, link);
}

/* ---- Opening it ---- */

/* Before Linux 5.8 there is only the device, which takes a bind mount for its original. */
static uint64_t mount_of(const struct statx *status)
{
    return status->stx_mask & STATX_MNT_ID ? status->stx_mnt_id : device_of(status);
}

static bool is_on_our_mounts(const struct statx *file)
{
    static const char *const ours[] = {"/", ".", PROC "self/exe"};
    for (size_t i = 0; i < PK_COUNT_OF(ours); i++) {
        struct statx status;
        if (get_status(AT_FDCWD, ours[i], &status) && mount_of(&status) == mount_of(file))
            return true;
    }
    return false;
}

static int open_at(const pk_mapped_file *mapped, int place, const char *path,
                   const struct statx *status, pk_mount_effect *effect)
{
    *effect = is_on_our_mounts(status) ? PK_MOUNT_UNCHANGED : PK_MOUNT_LINGERS;
    /* A running container's root is only ever unmounted lazily, and a host may have hundreds. */
    if (*effect == PK_MOUNT_UNCHANGED ||
        (mapped->existing && place > 0 && file_system_type(path) == OVERLAYFS_SUPER_MAGIC))
        return pk_open_regular(AT_FDCWD, path);
    int fd = open_through_clone(mapped, place, path);
    if (fd >= 0)
        return fd;
    *effect = PK_MOUNT_BUSY;
    return pk_open_regular(AT_FDCWD, path);
}

/* A file that takes the place of a deleted one often gets its inode, but never its generation. */
static bool is_still_mapped_file(int fd, const pk_mapped_file *mapped)
{
    struct stat status;
    uint32_t generation = pk_inode_generation(fd);
    return fstat(fd, &status) == 0 && status.st_ino == mapped->id.inode &&
           (!mapped->generation || !generation || generation == (uint32_t)mapped->generation);
}

int pk_mapped_file_open(const pk_mapped_file *mapped, pk_mount_effect *effect)
{
    for (int place = 0; place < PLACES; place++) {
        PK_AUTO_FREE char *path = path_of_place(mapped, place);
        struct statx status;
        if (!is_at(mapped, place, path, &status))
            continue;
        PK_AUTO_CLOSE int fd = open_at(mapped, place, path, &status, effect);
        if (fd >= 0 && is_still_mapped_file(fd, mapped))
            return pk_take_fd(&fd);
    }
    return -1;
}
