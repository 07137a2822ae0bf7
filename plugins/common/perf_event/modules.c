#include "perf_event/modules.h"

#include "base/system.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    SPARE_DESCRIPTORS = 32,
    /* Limits on copies that are only made in case they are needed. */
    SMALL_FILE = 32 << 20,
    PRECAUTIONS_TOTAL = 256 << 20,
    /* A file that is larger than this part of the free space is one whose room will be missed. */
    FREE_SPACE_SHARE = 16
};

#define RELEASE_INTERVAL (20 * PK_MILLISECOND)
#define RELEASE_INTERVAL_PER_FILE (PK_MILLISECOND / 4)

static bool is_elf(int fd)
{
    char magic[SELFMAG];
    return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static bool is_memfd(const pk_mapped_file *mapped)
{
    return pk_starts_with(mapped->path, PK_MEMFD_PREFIX);
}

/* Descriptors are handed out from the lowest, and the host needs one for each of ours. */
static bool has_room(const pk_held_files *held)
{
    PK_AUTO_CLOSE int lowest = open("/", O_PATH | O_CLOEXEC);
    return lowest >= 0 &&
           (int64_t)lowest + held->descriptors + SPARE_DESCRIPTORS <= sysconf(_SC_OPEN_MAX);
}

/* `cp` writes a new program into the same inode, and once we close a file its inode is reused. */
static bool is_current(const pk_held_file *file, const pk_mapped_file *mapped)
{
    if (!file->is_copy)
        return pk_file_version(file->fd) == file->version;
    const pk_mapped_file *first = &file->first_mapping;
    if (first->generation && mapped->generation && first->generation != mapped->generation)
        return false;
    uint64_t version = pk_mapped_file_version(mapped);
    /* The files of a container are out of reach as soon as the process has exited. */
    return version ? version == file->version
                   : !file->is_new && strcmp(first->path, mapped->path) == 0;
}

static bool is_space_short(const pk_held_file *file)
{
    struct statvfs disk;
    return fstatvfs(file->fd, &disk) == 0 && disk.f_blocks && !(disk.f_flag & ST_RDONLY) &&
           file->size > (uint64_t)disk.f_bavail * disk.f_frsize / FREE_SPACE_SHARE;
}

static bool should_copy_now(const pk_held_files *held, const pk_held_file *file)
{
    /* A jitdump is still growing. */
    if (!file->is_elf || is_memfd(&file->first_mapping))
        return false;
    bool cheap = file->size <= SMALL_FILE &&
                 held->copies.in_memory + held->copies.on_disk < PRECAUTIONS_TOTAL;
    if (file->first_mapping.existing)
        return cheap && file->mount_effect == PK_MOUNT_BUSY;
    return (cheap && (file->is_new || file->mount_effect != PK_MOUNT_UNCHANGED)) ||
           is_space_short(file);
}

/* A copy that was made late may be of a file that had been overwritten, or be blank. */
static const pk_held_file *find_copy(const pk_held_files *held, const pk_held_file *file)
{
    for (pk_held_file *other = held->newest; other; other = other->older) {
        if (other->is_copy && other->size == file->size && file->build_id.size &&
            pk_build_ids_match(other->build_id, file->build_id) &&
            pk_file_version(other->fd) == other->version)
            return other;
    }
    return NULL;
}

static void copy_if_in_the_way(pk_held_files *held, pk_held_file *file)
{
    const pk_held_file *twin = find_copy(held, file);
    int copy = twin                          ? twin->fd
               : should_copy_now(held, file) ? pk_copy_file(&held->copies, file->fd)
                                             : -1;
    if (copy < 0) {
        pk_mark_replaceable(file->fd);
        return;
    }
    close(file->fd);
    file->fd = copy;
    file->shares_fd = twin;
    file->is_copy = true;
}

static pk_held_file *add_file(pk_held_files *held, const pk_mapped_file *mapped, int fd,
                              pk_mount_effect mount_effect)
{
    struct stat status = {0};
    fstat(fd, &status);
    pk_held_file *file = pk_arena_allocate(&held->arena, sizeof *file);
    *file = (pk_held_file){.older = held->newest,
                           .fd = fd,
                           .build_id = pk_build_id_of_fd(fd),
                           .first_mapping = *mapped,
                           .mount_effect = is_memfd(mapped) ? PK_MOUNT_UNCHANGED : mount_effect,
                           .size = (uint64_t)status.st_size,
                           .version = pk_file_version(fd),
                           .is_elf = is_elf(fd),
                           .is_new = status.st_ctime + 1 >= held->began,
                           .was_deleted = !status.st_nlink};
    file->first_mapping.path = pk_arena_text(&held->arena, mapped->path, strlen(mapped->path));
    /* A jitdump keeps growing, and stays one module. */
    file->generation = (file->is_elf ? file->version << 32 : 0) | pk_inode_generation(fd);
    copy_if_in_the_way(held, file);
    held->descriptors += !file->shares_fd;
    held->newest = file;
    return pk_table_put(&held->files, &mapped->id, NULL)->file = file;
}

pk_held_file *pk_hold_file(pk_held_files *held, const pk_mapped_file *mapped)
{
    if (!mapped->id.inode || mapped->path[0] != '/')
        return NULL;
    __auto_type known = pk_table_find(&held->files, &mapped->id);
    if (known && is_current(known->file, mapped))
        return known->file;

    if (!has_room(held)) {
        held->turned_away++;
        return NULL;
    }
    if (!held->began)
        held->began = time(NULL);
    pk_mount_effect mount_effect;
    PK_AUTO_CLOSE int fd = pk_mapped_file_open(mapped, &mount_effect);
    /* Shared memory has an inode too, but what runs there is mostly made at run time. */
    if (fd < 0 || (is_memfd(mapped) && !is_elf(fd)))
        return NULL;
    return add_file(held, mapped, pk_take_fd(&fd), mount_effect);
}

/* ---- Letting go ---- */

static bool should_release(const pk_held_file *file)
{
    struct statx status;
    bool deleted = statx(file->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_NLINK, &status) ||
                   !status.stx_nlink;
    /* A library may have been unloaded by a process that goes on. */
    if (deleted && file->is_elf && !file->was_deleted)
        return true;
    return (deleted || file->mount_effect != PK_MOUNT_UNCHANGED) &&
           kill(file->first_mapping.pid, 0) != 0 && errno == ESRCH;
}

static void release(pk_held_files *held, pk_held_file *file)
{
    PK_AUTO_CLOSE int copy = pk_copy_file(&held->copies, file->fd);
    file->is_blank = copy < 0 && (copy = pk_blank_file(file->size)) >= 0;
    held->dropped += file->is_blank;
    if (copy < 0)
        return;
    file->is_copy = true;
    pk_replace_file(file->fd, file->first_mapping.id, file->size, copy);
}

void pk_held_files_release(pk_held_files *held)
{
    uint64_t now = pk_now(CLOCK_MONOTONIC);
    if (now < held->next_release)
        return;
    uint64_t interval = 0;
    for (pk_held_file *file = held->newest; file; file = file->older) {
        if (file->is_copy || is_memfd(&file->first_mapping))
            continue;
        interval += RELEASE_INTERVAL_PER_FILE;
        if (should_release(file))
            release(held, file);
    }
    held->next_release = now + PK_MAX(interval, RELEASE_INTERVAL);
}

void pk_held_files_warn(const pk_held_files *held, const pk_host *host)
{
    if (held->turned_away)
        pk_log(host, PK_LOG_WARNING,
               "too many open files to keep all that were mapped, so those that are gone by now "
               "have no names; raise `ulimit -n`");
    if (held->dropped)
        pk_log(host, PK_LOG_WARNING,
               "some mapped files (%u) were closed without a copy, so those that are gone by now "
               "have no names; set TMPDIR to a folder with more room, or raise `ulimit -f`",
               held->dropped);
    /* Symbolizers find out by themselves about one with a build id. */
    for (pk_held_file *file = held->newest; file; file = file->older) {
        if (!file->build_id.size && file->is_elf && !file->is_blank &&
            pk_file_version(file->fd) != file->version)
            pk_log(host, PK_LOG_WARNING,
                   "%s was overwritten during the run and has no build id, so its earlier samples "
                   "may have wrong names; link it with --build-id",
                   file->first_mapping.path);
    }
}

void pk_held_files_clear(pk_held_files *held)
{
    for (pk_held_file *file = held->newest; file; file = file->older) {
        if (!file->shares_fd)
            close(file->fd);
    }
    held->newest = NULL;
    pk_table_clear(&held->files);
    pk_arena_clear(&held->arena);
}
