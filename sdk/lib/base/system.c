#include "base/system.h"

#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <paths.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>

enum {
    CPU_LIMIT = 65536,
    SMALL_FILE_LIMIT = 64 << 20,
    READ_SIZE = 4096
};

uint64_t pk_now(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * PK_SECOND + (uint64_t)now.tv_nsec;
}

uint32_t pk_usable_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint32_t)CPU_COUNT(&cpus) : 1;
}

int pk_open_regular(int folder, const char *path)
{
    struct stat status;
    if (fstatat(folder, path, &status, 0) != 0)
        return -1;
    if (S_ISREG(status.st_mode)) {
        /* The path may have been replaced since, so look again once it is open. */
        PK_AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (fd < 0)
            return -1;
        if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
            return pk_take_fd(&fd);
    }
    errno = EINVAL;
    return -1;
}

const char *pk_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

pk_error *pk_fail_temporary(int number)
{
    return pk_fail_errno(number, "cannot keep a temporary file in %s (TMPDIR chooses the folder)",
                         pk_temporary_folder());
}

pk_error *pk_temporary_file(FILE **file)
{
    PK_AUTO_FREE char *path = pk_format("%s/profkit-XXXXXX", pk_temporary_folder());
    PK_AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0 || unlink(path) != 0 || !(*file = fdopen(fd, "w+")))
        return pk_fail_temporary(errno);
    pk_take_fd(&fd);
    return NULL;
}

uint32_t pk_inode_generation(int fd)
{
    long generation = 0;
    if (ioctl(fd, FS_IOC_GETVERSION, &generation) == 0)
        return (uint32_t)generation;

    /* Each new tmpfs has the same inodes, and tells a generation only at the start of a handle. */
    struct statfs system;
    PK_AUTO_FREE struct file_handle *handle = pk_allocate(1, sizeof *handle + MAX_HANDLE_SZ);
    handle->handle_bytes = MAX_HANDLE_SZ;
    int mount;
    uint32_t first_word = 0;
    if (fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC &&
        name_to_handle_at(fd, "", handle, &mount, AT_EMPTY_PATH) == 0)
        memcpy(&first_word, handle->f_handle, sizeof first_word);
    return first_word;
}

char *pk_read_text(const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);

    PK_AUTO_CLOSE int fd = pk_open_regular(AT_FDCWD, path);
    if (fd < 0)
        return NULL;
    PK_AUTO_VECTOR PK_VECTOR(char) text = {0};
    for (;;) {
        pk_reserve(&text, (size_t)text.count + READ_SIZE);
        ssize_t got = read(fd, text.rows + text.count, text.capacity - text.count - 1);
        if (got == 0)
            break;
        if (got < 0)
            return NULL;
        text.count += (uint32_t)got;
        if (text.count > SMALL_FILE_LIMIT) {
            errno = EFBIG;
            return NULL;
        }
    }
    if (text.count && text.rows[text.count - 1] == '\n')
        text.count--;
    text.rows[text.count] = '\0';
    return PK_TAKE(text.rows);
}

int64_t pk_read_number(const char *path, int64_t otherwise)
{
    PK_AUTO_FREE char *text = pk_read_text("%s", path);
    if (!text)
        return otherwise;
    char *end;
    int64_t number = strtoll(text, &end, 0);
    return end == text ? otherwise : number;
}

pk_error *pk_parse_cpus(const char *list, pk_ids *cpus)
{
    for (const char *next = list; *next;) {
        char *end;
        long first = strtol(next, &end, 10);
        long last = first;
        if (*end == '-' && isdigit((unsigned char)end[1]))
            last = strtol(end + 1, &end, 10);
        if (!isdigit((unsigned char)*next) || (*end && *end != ',') || last < first ||
            last >= CPU_LIMIT)
            return pk_fail_usage(NULL, "'%s' is not a list of CPUs; write it like 0-3,8", list);
        for (long cpu = first; cpu <= last; cpu++)
            if (!pk_ids_contain(cpus, (int32_t)cpu))
                pk_push(cpus, (int32_t)cpu);
        next = *end ? end + 1 : end;
    }
    return NULL;
}

bool pk_list_ids(pk_ids *ids, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);

    DIR *folder = opendir(path);
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (isdigit((unsigned char)entry->d_name[0]))
            pk_push(ids, (int32_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    return true;
}

bool pk_ids_contain(const pk_ids *ids, int32_t id)
{
    PK_EACH (known, ids)
        if (*known == id)
            return true;
    return false;
}

char *pk_resolve_path(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved)
        return resolved;
    const char *name = pk_base_name(path);
    PK_AUTO_FREE char *folder = pk_format("%.*s.", (int)(name - path), path);
    PK_AUTO_FREE char *resolved_folder = realpath(folder, NULL);
    return resolved_folder ? pk_format("%s/%s", resolved_folder, name) : pk_strdup(path);
}

bool pk_same_file(const char *a, const char *b)
{
    struct stat status;
    if (stat(a, &status) == 0 && !S_ISREG(status.st_mode))
        return false;
    PK_AUTO_FREE char *first = pk_resolve_path(a);
    PK_AUTO_FREE char *second = pk_resolve_path(b);
    return strcmp(first, second) == 0;
}

mode_t pk_new_file_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

char *pk_find_on_path(const char *name, int mode)
{
    PK_AUTO_FREE char *folders = pk_strdup(getenv("PATH") ?: _PATH_DEFPATH);
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        PK_AUTO_FREE char *path = pk_format("%s/%s", *folder ? folder : ".", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, mode) == 0)
            return PK_TAKE(path);
    }
    return NULL;
}

pk_error *pk_make_folders(const char *path, mode_t mode)
{
    PK_AUTO_FREE char *folder = pk_strdup(path);
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
        bool is_last = !strchr(slash + strspn(slash, "/"), '/');
        *slash = '\0';
        if (mkdir(folder, is_last ? mode : ACCESSPERMS) != 0 && errno != EEXIST)
            return pk_fail_errno(errno, "cannot make the folder '%s'", folder);
        *slash = '/';
    }
    return NULL;
}

ssize_t pk_peek_pipe(int fd, void *bytes, size_t room, int milliseconds, bool *has_ended)
{
    struct pollfd input = {fd, POLLIN, 0};
    int copy[2];
    if (TEMP_FAILURE_RETRY(poll(&input, 1, milliseconds)) <= 0 ||
        pipe2(copy, O_CLOEXEC | O_NONBLOCK) != 0)
        return 0;
    *has_ended = input.revents & POLLHUP;
    ssize_t size = tee(fd, copy[1], room, SPLICE_F_NONBLOCK) > 0 ? read(copy[0], bytes, room) : 0;
    close(copy[0]);
    close(copy[1]);
    return size;
}
