#include "perf_event/file_copy.h"

#include "base/system.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define COPY_NAME "profkit-copy"
#define CGROUP_V2 "0::"

enum {
    SHARE = 16
};

static uint64_t lower_to_file(uint64_t limit, const char *path)
{
    int64_t number = pk_read_number(path, 0);
    return number > 0 ? PK_MIN(limit, (uint64_t)number) : limit;
}

/* A launched target shares our cgroup, so memory that we take could get it killed. */
static uint64_t memory_limit(void)
{
    uint64_t limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
    limit = lower_to_file(limit, "/sys/fs/cgroup/memory/memory.limit_in_bytes");
    PK_AUTO_FREE char *groups = pk_read_text("/proc/self/cgroup");
    for (char *rest = groups, *line; (line = strsep(&rest, "\n"));) {
        if (!pk_starts_with(line, CGROUP_V2))
            continue;
        for (char *slash = line + strlen(line); slash; slash = strrchr(line, '/')) {
            *slash = '\0';
            PK_AUTO_FREE char *path =
                pk_format("/sys/fs/cgroup%s/memory.max", line + strlen(CGROUP_V2));
            limit = lower_to_file(limit, path);
        }
    }
    return limit;
}

static bool reserve(_Atomic uint64_t *used, uint64_t size, uint64_t room)
{
    if (*used + size > room / SHARE)
        return false;
    *used += size;
    return true;
}

static int create_copy(pk_copy_budget *budget, uint64_t size)
{
    if (reserve(&budget->in_memory, size, memory_limit()))
        return memfd_create(COPY_NAME, MFD_CLOEXEC);
    struct statvfs disk;
    if (statvfs(pk_temporary_folder(), &disk) != 0 ||
        !reserve(&budget->on_disk, size, (uint64_t)disk.f_bavail * disk.f_frsize))
        return -1;
    return open(pk_temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

int pk_copy_file(pk_copy_budget *budget, int fd)
{
    struct stat status;
    uint64_t version = pk_file_version(fd);
    PK_AUTO_CLOSE int copy = fstat(fd, &status) == 0 ? create_copy(budget, status.st_size) : -1;
    if (copy < 0)
        return -1;
    for (off_t done = 0; done < status.st_size;)
        if (sendfile(copy, fd, &done, status.st_size - done) <= 0)
            return -1;
    futimens(copy, (struct timespec[]){status.st_atim, status.st_mtim});
    /* A file that was written meanwhile would give a mix of two programs. */
    return pk_file_version(fd) == version ? pk_take_fd(&copy) : -1;
}

int pk_blank_file(uint64_t size)
{
    int fd = memfd_create(COPY_NAME, MFD_CLOEXEC);
    /* Under `ulimit -f` it stays empty, which the host treats as any file that was cut short. */
    (void)!ftruncate(fd, (off_t)size);
    return fd;
}

/* Duplicates share their owner, which means nothing else for a regular file. */
void pk_mark_replaceable(int fd)
{
    fcntl(fd, F_SETOWN, getpid());
}

static void replace_descriptors(int fd, int copy)
{
    struct stat original;
    PK_AUTO_VECTOR pk_ids open_now = {0};
    if (fstat(fd, &original) != 0 || !pk_list_ids(&open_now, "/proc/self/fd"))
        return;
    pid_t self = getpid();
    PK_EACH (other, &open_now) {
        struct stat status;
        if (fcntl(*other, F_GETOWN) == self && fstat(*other, &status) == 0 &&
            status.st_ino == original.st_ino && status.st_dev == original.st_dev)
            dup3(copy, *other, O_CLOEXEC);
    }
}

/* The loader maps our own libraries in pieces, so only a reader maps a whole file read-only. */
static void replace_mappings(pk_file_id id, uint64_t size, int copy)
{
    uint64_t page = (uint64_t)getpagesize();
    uint64_t length = (size + page - 1) / page * page;
    PK_AUTO_FREE char *maps = pk_read_text("/proc/self/maps");
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        pk_mapped_file mapped = {0};
        uint64_t offset;
        if (pk_parse_maps_line(line, "r--p", &mapped, &offset) && !offset &&
            mapped.id.device == id.device && mapped.id.inode == id.inode &&
            mapped.end - mapped.start == length)
            (void)mmap((void *)(uintptr_t)mapped.start, length, PROT_READ, MAP_PRIVATE | MAP_FIXED,
                       copy, 0);
    }
}

void pk_replace_file(int fd, pk_file_id id, uint64_t size, int copy)
{
    replace_mappings(id, size, copy);
    replace_descriptors(fd, copy);
}
