#include "pipeline/output.h"

#include "base/system.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <profkit/exporter.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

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

static pk_error *open_staged(struct output *output, const struct stat *existing, int *fd)
{
    const char *path = output->shared.path;
    PK_AUTO_FREE char *destination = existing ? pk_resolve_path(path) : pk_strdup(path);
    if (existing && !may_replace(destination, existing))
        return NULL;
    pk_error *error = staged_create(&output->file, PK_TAKE(destination));
    if (error)
        return error;
    if (!(output->exporter_flags & PK_EXPORTER_RECORDING))
        fchmod(output->file.fd, existing ? existing->st_mode & ACCESSPERMS : pk_new_file_mode());
    output->shared.flags |= PK_OUTPUT_SEEKABLE;
    *fd = fcntl(output->file.fd, F_DUPFD_CLOEXEC, 0);
    return NULL;
}

static pk_error *open_descriptor(struct output *output, int *fd)
{
    const char *path = output->shared.path;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    pk_error *error = NULL;
    /* Reopening these would start again at the beginning of a file that the shell has open. */
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        *fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (strcmp(path, "/dev/stderr") == 0)
        *fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (!*pk_base_name(path) || (exists && !S_ISREG(status.st_mode)))
        *fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    else if (exists || errno == ENOENT)
        error = open_staged(output, exists ? &status : NULL, fd);
    return error || *fd >= 0 ? error : pk_fail_errno(errno, "cannot write '%s'", path);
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
    PK_AUTO_CLOSE int fd = -1;
    pk_error *error = open_descriptor(output, &fd);
    if (error)
        return error;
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

pk_error *output_check(struct output *output)
{
    if (!output->write_error && output->shared.stream && ferror(output->shared.stream)) {
        fflush(output->shared.stream); /* to fail again, in case errno has changed since */
        output->write_error = errno ? errno : EIO;
    }
    /* A person who pipes a report into `head` has seen what they wanted. */
    if (!output->write_error ||
        (output->write_error == EPIPE &&
         output->exporter_flags & (PK_EXPORTER_FOR_PEOPLE | PK_EXPORTER_MAY_BE_CUT)))
        return NULL;
    if (strcmp(output->shared.path, "-") == 0)
        return pk_fail_errno(output->write_error, "cannot write to standard output");
    return pk_fail_errno(output->write_error, "cannot write '%s'", output->shared.path);
}

pk_error *output_publish(struct output *output)
{
    bool keep_old = output->exporter_flags & PK_EXPORTER_RECORDING;
    return output->file.destination ? staged_publish(&output->file, keep_old) : NULL;
}

pk_error *output_commit(struct output *output)
{
    pk_error *error = output_check(output);
    if (error)
        return error;
    if (fclose(PK_TAKE(output->shared.stream)) != 0 && !output->write_error)
        output->write_error = errno;
    output->is_committed = !(error = output_check(output)) && !(error = output_publish(output));
    if (output->is_committed && output->file.destination)
        flock(output->file.fd, LOCK_UN);
    return error;
}

void output_destroy(struct output *output)
{
    if (output->shared.stream)
        fclose(output->shared.stream);
    staged_deinit(&output->file, output->is_committed);
    free((char *)output->shared.path);
    free(output);
}
