#include "perf_event/modules.h"

#include "base/system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

enum {
    SPARE_DESCRIPTORS = 32
};

/* These give stat() another device than the one that mappings name. */
static bool renames_devices(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) == 0 &&
           (system.f_type == OVERLAYFS_SUPER_MAGIC || (uint32_t)system.f_type == BTRFS_SUPER_MAGIC);
}

/* A file that takes the place of a deleted one often gets its inode, but never its generation. */
static bool is_successor(int fd, const pk_mapped_file *mapped)
{
    uint32_t generation = pk_inode_generation(fd);
    return mapped->generation && generation && generation != (uint32_t)mapped->generation;
}

/* Takes `path`. Within the process's own view of the files, the inode is proof enough. */
static int open_if_mapped(char *path, const pk_mapped_file *mapped, bool own_view)
{
    PK_AUTO_CLOSE int fd = pk_open_regular(AT_FDCWD, path);
    free(path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || status.st_ino != mapped->id.inode ||
        is_successor(fd, mapped))
        return -1;
    return own_view || status.st_dev == mapped->id.device || renames_devices(fd) ? pk_take_fd(&fd)
                                                                                 : -1;
}

static int open_mapped(const pk_mapped_file *mapped)
{
    /* The main thread's links are gone if it has ended before the others. */
    const int32_t viewers[] = {mapped->tid, mapped->pid};
    int fd = open_if_mapped(pk_strdup(mapped->path), mapped, false);
    for (size_t i = 0; fd < 0 && i < PK_COUNT_OF(viewers); i++) {
        int32_t id = viewers[i];
        fd = open_if_mapped(pk_format("/proc/%d/root%s", id, mapped->path), mapped, true);
        if (fd < 0) /* only for root */
            fd = open_if_mapped(pk_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, id,
                                          mapped->start, mapped->end),
                                mapped, true);
        if (fd < 0)
            fd = open_if_mapped(pk_format("/proc/%d/exe", id), mapped, true);
    }
    return fd;
}

/* Holding a file keeps its inode from being reused, but `cp` writes a new program into it. */
static uint64_t version_of(int fd)
{
    struct stat status = {0};
    fstat(fd, &status);
    const int64_t marks[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return pk_hash(marks, sizeof marks);
}

static bool is_elf(int fd)
{
    char magic[SELFMAG];
    return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* Descriptors are handed out from the lowest, and the host needs one for each of ours. */
static bool has_room(const pk_held_files *held)
{
    PK_AUTO_CLOSE int lowest = open("/", O_PATH | O_CLOEXEC);
    return lowest >= 0 &&
           lowest + held->versions.count + SPARE_DESCRIPTORS <= sysconf(_SC_OPEN_MAX);
}

pk_held_file *pk_hold_file(pk_held_files *held, const pk_mapped_file *mapped)
{
    if (!mapped->id.inode || mapped->path[0] != '/')
        return NULL;
    __auto_type known = pk_table_find(&held->files, &mapped->id);
    if (known && version_of(known->file->fd) == known->file->version)
        return known->file;

    if (!has_room(held)) {
        held->turned_away++;
        return NULL;
    }
    PK_AUTO_CLOSE int fd = open_mapped(mapped);
    /* Shared memory has an inode too, but what runs there is mostly made at run time. */
    if (fd < 0 || (pk_starts_with(mapped->path, PK_MEMFD_PREFIX) && !is_elf(fd)))
        return NULL;
    pk_held_file *file = pk_arena_allocate(&held->arena, sizeof *file);
    file->path = pk_arena_text(&held->arena, mapped->path, strlen(mapped->path));
    file->version = version_of(fd);
    file->is_elf = is_elf(fd);
    /* A jitdump keeps growing, and stays one module. */
    file->generation = (file->is_elf ? file->version << 32 : 0) | pk_inode_generation(fd);
    file->build_id = pk_build_id_of_fd(fd);
    file->fd = pk_take_fd(&fd);
    pk_push(&held->versions, file);
    return pk_table_put(&held->files, &mapped->id, NULL)->file = file;
}

void pk_held_files_warn(const pk_held_files *held, const pk_host *host)
{
    if (held->turned_away)
        pk_log(host, PK_LOG_WARNING,
               "too many open files to keep all that were mapped, so those that are gone by now "
               "have no names; raise `ulimit -n`");
    /* Symbolizers find out by themselves about one with a build id. */
    PK_EACH (version, &held->versions) {
        const pk_held_file *file = *version;
        if (!file->build_id.size && file->is_elf && version_of(file->fd) != file->version)
            pk_log(host, PK_LOG_WARNING,
                   "%s was overwritten during the run and has no build id, so its earlier samples "
                   "may have wrong names; link it with --build-id",
                   file->path);
    }
}

void pk_held_files_clear(pk_held_files *held)
{
    PK_EACH (file, &held->versions)
        close((*file)->fd);
    pk_vector_clear(&held->versions);
    pk_table_clear(&held->files);
    pk_arena_clear(&held->arena);
}
