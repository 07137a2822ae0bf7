#include "process.h"

#include "base/system.h"
#include "elf/search.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum {
    START_TIME_FIELD = 22, /* of /proc/PID/stat */
    CLOCK_SLACK_SECONDS = 2
};

process *process_create(int32_t pid, source_facts source)
{
    process *self = PK_NEW(process);
    *self = (process){.pid = pid,
                      .source = source,
                      .own_pid = pid,
                      .user = source.user,
                      .own_tmp = -1,
                      .dump_module = PK_NONE,
                      .dump.file.fd = -1};
    return self;
}

void process_destroy(process *self)
{
    pk_close_at_exit_(&self->own_tmp);
    pk_close_at_exit_(&self->dump.file.fd);
    jitdump_clear(&self->dump);
    free(self->dump_path);
    free(self);
}

/* The last number on a line of /proc/PID/status. */
static int64_t last_number(const char *status, const char *key, int64_t otherwise)
{
    const char *line = strstr(status, key);
    const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;
    return tab ? strtoll(tab, NULL, 10) : otherwise;
}

static time_t start_time(int32_t pid)
{
    PK_AUTO_FREE char *fields = pk_read_text("/proc/%d/stat", pid);
    const char *next = fields ? strrchr(fields, ')') : NULL;
    for (int field = 3; next && field <= START_TIME_FIELD; field++)
        next = strchr(next + 1, ' ');
    if (!next)
        return 0;
    time_t booted = (time_t)((pk_now(CLOCK_REALTIME) - pk_now(CLOCK_BOOTTIME)) / PK_SECOND);
    return booted + strtoll(next, NULL, 10) / sysconf(_SC_CLK_TCK);
}

void process_inspect(process *self)
{
    if (!self->source.live || self->inspected)
        return;
    self->inspected = true;
    PK_AUTO_FREE char *status = pk_read_text("/proc/%d/status", self->pid);
    if (!status)
        return;
    self->own_pid = (int32_t)last_number(status, "\nNSpid:", self->pid);
    self->user = (uid_t)last_number(status, "\nUid:", self->user);
    self->started = start_time(self->pid);

    /* The folder itself is held, because a dead namespace's root no longer leads to its mounts. */
    PK_AUTO_FREE char *path = pk_format("/proc/%d/root/tmp", self->pid);
    PK_AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat theirs;
    struct stat ours;
    if (folder >= 0 && fstat(folder, &theirs) == 0 &&
        (stat("/tmp", &ours) != 0 || ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino))
        self->own_tmp = pk_take_fd(&folder);
}

/* Anyone can write to /tmp, and so could choose the names in someone else's profile. */
static pk_error *check_map(const process *self, const struct stat *status)
{
    if (!S_ISREG(status->st_mode))
        return pk_fail("it is not a regular file");
    if (status->st_uid != 0 && status->st_uid != self->user && status->st_uid != geteuid())
        return pk_fail("it belongs to user %u, who is neither root nor the target's user; if you "
                       "trust it, copy it to a folder and name that with --symbol-dir",
                       status->st_uid);
    if (status->st_mtime + CLOCK_SLACK_SECONDS < self->started)
        return pk_fail("it is older than the process, so another with the same pid left it");
    return NULL;
}

static int try_map(const process *self, const pk_host *host, const pk_module *module, int folder,
                   const char *name, const char *shown)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        pk_explain(host, module, "perf map %s: %s", shown, strerror(errno));
        return -1;
    }
    PK_AUTO_CLOSE int fd = -1;
    pk_error *error = check_map(self, &status);
    if (!error) { /* again once it is open, in case it was swapped */
        fd = pk_open_regular(folder, name);
        error = fd < 0 || fstat(fd, &status) != 0 ? pk_fail("%s", strerror(errno))
                                                  : check_map(self, &status);
    }
    pk_explain(host, module, "perf map %s: %s", shown, error ? error->message : "used");
    if (!error)
        return pk_take_fd(&fd);
    pk_log(host, PK_LOG_WARNING, "%s is not used: %s", shown, error->message);
    pk_error_destroy(error);
    return -1;
}

int process_open_map(const process *self, const pk_host *host, const pk_module *module, char **path)
{
    PK_AUTO_FREE char *name = pk_format("perf-%d.map", self->own_pid);
    PK_EACH_ROW (const char *, folder, host->symbol_dirs) {
        PK_AUTO_FREE char *given = pk_format("%s/%s", *folder, name);
        int fd = try_map(self, host, module, AT_FDCWD, given, given);
        if (fd >= 0) {
            *path = PK_TAKE(given);
            return fd;
        }
    }
    if (self->own_tmp >= 0) {
        *path = pk_format("/proc/%d/root/tmp/%s", self->pid, name);
        return try_map(self, host, module, self->own_tmp, name, *path);
    }
    *path = pk_format("/tmp/%s", name);
    return try_map(self, host, module, AT_FDCWD, *path, *path);
}

/* Takes `path`. */
static void try_dump(process *self, const pk_host *host, const pk_module *module, int fd,
                     char *path)
{
    PK_AUTO_FREE char *owned = path;
    if (self->dump_path)
        return;
    self->dump.file.fd = fd >= 0 ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : pk_open_regular(AT_FDCWD, path);
    pk_explain(host, module, "jitdump %s: %s", path,
               self->dump.file.fd >= 0 ? "used"
               : errno == EINVAL       ? "not a regular file"
                                       : strerror(errno));
    if (self->dump.file.fd >= 0)
        self->dump_path = PK_TAKE(owned);
}

bool process_open_dump(process *self, const pk_host *host, const pk_module *module)
{
    if (self->dump_module == PK_NONE || self->dump_sought)
        return self->dump_path;
    self->dump_sought = true;
    const pk_module *mapped = host->module(host, self->dump_module);
    if (mapped->fd >= 0)
        try_dump(self, host, module, mapped->fd, pk_strdup(mapped->identity.path));
    PK_EACH_ROW (const char *, folder, host->symbol_dirs)
        try_dump(self, host, module, -1, pk_format("%s/%s", *folder, mapped->name));
    try_dump(self, host, module, -1, pk_strdup(mapped->identity.path));
    return self->dump_path;
}
