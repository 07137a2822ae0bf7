#include "pipeline/staged_file.h"

#include "base/text.h"
#include "support/cleanup.h"
#include "support/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

static char *hidden_beside(const char *path, const char *suffix)
{
    const char *name = pk_base_name(path);
    return pk_format("%.*s.%.200s.%s", (int)(name - path), path, name, suffix);
}

/* The lock lasts until `*fd` is closed. */
static pk_error *lock_earlier(const char *path, int *fd)
{
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*fd >= 0 && flock(*fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return pk_fail("another run is writing '%s'; name another output, or wait for it", path);
    return NULL;
}

pk_error *staged_create(struct staged_file *file, char *destination)
{
    *file = (struct staged_file){.destination = destination, .fd = -1};
    PK_AUTO_CLOSE int earlier;
    pk_error *error = lock_earlier(destination, &earlier);
    if (error)
        return error;
    PK_AUTO_FREE char *folder =
        pk_format("%.*s.", (int)(pk_base_name(destination) - destination), destination);
    /* Only /proc can give such a file a name. */
    if (access("/proc/self/fd", F_OK) == 0)
        file->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    PK_AUTO_FREE char *name = hidden_beside(destination, "XXXXXX");
    if (file->fd < 0 && (file->fd = mkostemp(name, O_CLOEXEC)) >= 0)
        cleanup_add(file->hidden_name = PK_TAKE(name));
    if (file->fd < 0)
        return errno == ENOENT
                   ? pk_fail("cannot write '%s': its folder does not exist", destination)
                   : pk_fail_errno(errno, "cannot write '%s'", destination);
    flock(file->fd, LOCK_EX | LOCK_NB);
    return NULL;
}

static bool give_hidden_name(struct staged_file *file)
{
    PK_AUTO_FREE char *link = pk_format("/proc/self/fd/%d", file->fd);
    PK_AUTO_FREE char *suffix = pk_format("%d", getpid());
    cleanup_add(file->hidden_name = hidden_beside(file->destination, suffix));
    unlink(file->hidden_name);
    return linkat(AT_FDCWD, link, AT_FDCWD, file->hidden_name, AT_SYMLINK_FOLLOW) == 0;
}

static pk_error *set_earlier_aside(struct staged_file *file)
{
    PK_AUTO_FREE char *old = pk_format("%s.old", file->destination);
    PK_AUTO_FREE char *older = hidden_beside(file->destination, "older");
    struct stat status;
    if (lstat(old, &status) == 0 && !S_ISDIR(status.st_mode) && rename(old, older) == 0)
        cleanup_add(file->older = PK_TAKE(older));
    if (rename(file->destination, old) != 0)
        return pk_fail_errno(errno, "cannot keep the earlier recording as '%s'", old);
    file->old = PK_TAKE(old);
    return NULL;
}

pk_error *staged_publish(struct staged_file *file, bool keep_old)
{
    if (file->is_published)
        return NULL;
    if (!file->hidden_name && !give_hidden_name(file))
        return pk_fail_errno(errno, "cannot write '%s'", file->destination);
    PK_AUTO_CLOSE int earlier;
    pk_error *error = lock_earlier(file->destination, &earlier);
    if (!error && keep_old && access(file->destination, F_OK) == 0)
        error = set_earlier_aside(file);
    if (!error && rename(file->hidden_name, file->destination) != 0)
        error = pk_fail_errno(errno, "cannot write '%s'", file->destination);
    file->is_published = !error;
    return error;
}

static void roll_back(const struct staged_file *file)
{
    struct stat status;
    bool has_content = file->is_published && fstat(file->fd, &status) == 0 && status.st_size > 0;
    PK_AUTO_FREE char *partial = pk_format("%s.partial", file->destination);
    if (has_content && (!file->old || rename(file->destination, partial) != 0))
        return;
    if (has_content)
        log_write(PK_LOG_WARNING, "'%s' stays as it was; what this run wrote is in '%s'",
                  file->destination, partial);
    if (file->old && rename(file->old, file->destination) != 0)
        return;
    if (!file->old && file->is_published)
        unlink(file->destination);
    PK_AUTO_FREE char *old = pk_format("%s.old", file->destination);
    if (file->older)
        rename(file->older, old);
}

static void remove_hidden(char *path)
{
    if (path) {
        unlink(path);
        cleanup_forget(path);
    }
    free(path);
}

void staged_deinit(struct staged_file *file, bool is_whole)
{
    if (!file->destination)
        return;
    if (!is_whole)
        roll_back(file);
    remove_hidden(file->hidden_name);
    remove_hidden(file->older);
    if (file->fd >= 0)
        close(file->fd);
    free(file->old);
    free(file->destination);
}
