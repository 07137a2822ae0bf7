#include "pipeline/output.h"

#include "base/text.h"
#include "support/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <profkit/exporter.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

/* The path with its symbolic links followed, as far as it exists. */
static char *resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved)
        return resolved;
    const char *name = pk_base_name(path);
    PK_AUTO_FREE char *folder = pk_format("%.*s.", (int)(name - path), path);
    PK_AUTO_FREE char *resolved_folder = realpath(folder, NULL);
    return resolved_folder ? pk_format("%s/%s", resolved_folder, name) : pk_strdup(path);
}

bool output_same_file(const char *a, const char *b)
{
    struct stat status;
    if (stat(a, &status) == 0 && !S_ISREG(status.st_mode))
        return false;
    PK_AUTO_FREE char *first = resolve(a);
    PK_AUTO_FREE char *second = resolve(b);
    return strcmp(first, second) == 0;
}

static mode_t default_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return DEFFILEMODE & ~mask;
}

/* realpath() also follows the links that the kernel refuses to, such as a stranger's in /tmp. */
static bool may_replace(const char *resolved, const struct stat *existing)
{
    struct stat status;
    if (lstat(resolved, &status) != 0 || status.st_dev != existing->st_dev ||
        status.st_ino != existing->st_ino) {
        errno = EBUSY;
        return false;
    }
    return access(resolved, W_OK) == 0;
}

static int open_temporary(struct output *output, const struct stat *existing)
{
    const char *path = output->shared.path;
    output->destination = existing ? resolve(path) : pk_strdup(path);
    if (existing && !may_replace(output->destination, existing))
        return -1;
    const char *name = pk_base_name(output->destination);
    PK_AUTO_FREE char *temporary = pk_format(
        "%.*s.%.200s.XXXXXX", (int)(name - output->destination), output->destination, name);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return -1;
    cleanup_add(output->temporary = PK_TAKE(temporary));
    if (!(output->exporter_flags & PK_EXPORTER_RECORDING))
        fchmod(fd, existing ? existing->st_mode & ACCESSPERMS : default_mode());
    output->shared.flags |= PK_OUTPUT_SEEKABLE;
    return fd;
}

static int open_descriptor(struct output *output)
{
    const char *path = output->shared.path;
    /* Reopening these would start again at the beginning of a file that the shell has open. */
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (strcmp(path, "/dev/stderr") == 0)
        return fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT)
        return -1;
    if (!*pk_base_name(path) || (exists && !S_ISREG(status.st_mode)))
        return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return open_temporary(output, exists ? &status : NULL);
}

static void describe_terminal(pk_output *shared, int fd)
{
    const char *no_colour = getenv("NO_COLOR");
    shared->flags |= PK_OUTPUT_TERMINAL;
    if ((!no_colour || !*no_colour) && !pk_same_text(getenv("TERM"), "dumb"))
        shared->flags |= PK_OUTPUT_COLOUR;
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) == 0)
        shared->columns = size.ws_col;
}

static pk_error *open_stream(struct output *output)
{
    const char *path = output->shared.path;
    PK_AUTO_CLOSE int fd = open_descriptor(output);
    if (fd < 0)
        return errno == ENOENT ? pk_fail("cannot write '%s': its folder does not exist", path)
                               : pk_fail_errno(errno, "cannot write '%s'", path);
    if (isatty(fd)) {
        if (output->exporter_flags & PK_EXPORTER_BINARY)
            return pk_fail("this format is not for a terminal; name a file with -o, or pipe it");
        describe_terminal(&output->shared, fd);
    }
    if (!(output->shared.stream = fdopen(pk_take_fd(&fd), "w")))
        pk_out_of_memory();
    return NULL;
}

pk_error *output_open(const char *path, uint32_t exporter_flags, struct output **result)
{
    struct output *output = PK_NEW(struct output);
    output->shared = (pk_output){.size = sizeof(pk_output), .path = pk_strdup(path)};
    output->exporter_flags = exporter_flags;
    pk_error *error = open_stream(output);
    if (error)
        output_destroy(output);
    else
        *result = output;
    return error;
}

pk_error *output_make_folders(const char *path)
{
    PK_AUTO_FREE char *folder = pk_strdup(path);
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
            return pk_fail_errno(errno, "cannot make the folder '%s'", folder);
        *slash = '/';
    }
    return NULL;
}

pk_error *output_check(struct output *output)
{
    if (!output->write_error && output->shared.stream && ferror(output->shared.stream))
        output->write_error = errno ? errno : EIO;
    /* A person who pipes a report into `head` has seen what they wanted. */
    if (!output->write_error ||
        (output->write_error == EPIPE && output->exporter_flags & PK_EXPORTER_FOR_PEOPLE))
        return NULL;
    if (strcmp(output->shared.path, "-") == 0)
        return pk_fail_errno(output->write_error, "cannot write to standard output");
    return pk_fail_errno(output->write_error, "cannot write '%s'", output->shared.path);
}

pk_error *output_publish(struct output *output)
{
    if (!output->temporary)
        return NULL;
    if (output->exporter_flags & PK_EXPORTER_RECORDING) {
        PK_AUTO_FREE char *old = pk_format("%s.old", output->destination);
        if (rename(output->destination, old) != 0 && errno != ENOENT)
            return pk_fail_errno(errno, "cannot keep the earlier recording as '%s'", old);
    }
    if (rename(output->temporary, output->destination) != 0)
        return pk_fail_errno(errno, "cannot write '%s'", output->shared.path);
    cleanup_forget(output->temporary);
    free(PK_TAKE(output->temporary));
    return NULL;
}

pk_error *output_commit(struct output *output)
{
    pk_error *error = output_check(output);
    if (error)
        return error;
    if (fclose(PK_TAKE(output->shared.stream)) != 0 && !output->write_error)
        output->write_error = errno;
    error = output_check(output);
    return error ? error : output_publish(output);
}

void output_destroy(struct output *output)
{
    if (output->shared.stream)
        fclose(output->shared.stream);
    if (output->temporary) {
        unlink(output->temporary);
        cleanup_forget(output->temporary);
    }
    free(output->temporary);
    free(output->destination);
    free((char *)output->shared.path);
    free(output);
}
