#include "store.h"

#include "base/system.h"
#include "protocol.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

static bool is_being_written(const char *path)
{
    PK_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

pk_error *store_open(struct store *store, const char *path)
{
    *store = (struct store){.path = path, .recording = -1, .file = -1};
    struct stat status;
    if (strcmp(path, "-") == 0) {
        if (isatty(STDOUT_FILENO))
            return pk_fail("a recording is not for a terminal; name a file with -o, or pipe it");
        store->recording = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        store->recording = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    } else if (is_being_written(path)) {
        return pk_fail("another run is writing '%s'; choose another name with -o", path);
    } else {
        store->folder = pk_format("%s.symbols", path);
        store->draft = pk_format("%s.partial-XXXXXX", path);
        store->recording = mkostemp(store->draft, O_CLOEXEC);
        if (store->recording >= 0)
            flock(store->recording, LOCK_EX);
    }
    return store->recording >= 0 ? NULL : pk_fail_errno(errno, "cannot write '%s'", path);
}

pk_error *store_record(struct store *store, const void *bytes, size_t size)
{
    if (store->draft) {
        PK_AUTO_FREE char *old = pk_format("%s.old", store->path);
        if ((rename(store->path, old) != 0 && errno != ENOENT) ||
            rename(store->draft, store->path) != 0)
            return pk_fail_errno(errno, "cannot write '%s'", store->path);
        free(PK_TAKE(store->draft));
    }
    if (!write_all(store->recording, bytes, size))
        return pk_fail_errno(errno, "cannot write '%s'", store->path);
    store->recorded += size;
    return NULL;
}

static void drop_file(struct store *store)
{
    if (store->file >= 0) {
        close(pk_take_fd(&store->file));
        unlink(store->file_draft);
    }
    free(PK_TAKE(store->file_path));
    free(PK_TAKE(store->file_draft));
}

pk_error *store_begin_file(struct store *store, const char *name, size_t length)
{
    drop_file(store);
    if (!store->folder)
        return NULL;
    char *path = store->file_path = pk_format("%s/%.*s", store->folder, (int)length, name);
    const char *slash = path + strlen(store->folder);
    if (strstr(slash, "/../") || pk_ends_with(slash, "/.."))
        return pk_fail("the far end sent a file whose path leads out of %s", store->folder);
    pk_error *error = pk_make_folders(path, ACCESSPERMS);
    if (error)
        return error;
    store->file_draft = pk_format("%s.partial-XXXXXX", path);
    store->file = mkostemp(store->file_draft, O_CLOEXEC);
    return store->file >= 0 ? NULL : pk_fail_errno(errno, "cannot write '%s'", path);
}

pk_error *store_add_to_file(struct store *store, const void *bytes, size_t size)
{
    if (store->file < 0)
        return NULL;
    if (size ? !write_all(store->file, bytes, size)
             : rename(store->file_draft, store->file_path) != 0)
        return pk_fail_errno(errno, "cannot write '%s'", store->file_path);
    store->fetched += size;
    if (!size) {
        store->files++;
        close(pk_take_fd(&store->file));
    }
    return NULL;
}

void store_close(struct store *store)
{
    drop_file(store);
    if (store->draft && store->recording >= 0)
        unlink(store->draft);
    pk_close_at_exit_(&store->recording);
    free(store->draft);
    free(store->folder);
}
