#include "convert.h"

#include "base/status.h"
#include "base/text.h"

#include <sys/mman.h>

#define ERROR_START "profkit: error: "
#define BUNDLE_LIMIT (1 << 30)

void conversion_words(const char *path, pk_array flags, pk_texts *words)
{
    const char *const fixed[] = {"report", "-q", "-f", "clickhouse", "-o", "-", "-i", path};
    pk_append(words, fixed, PK_COUNT_OF(fixed));
    pk_append(words, flags.rows, flags.count);
}

struct conversion conversion_start(const pk_invocation *invocation, const char *path,
                                   pk_array flags)
{
    struct conversion started = {.child = -1,
                                 .output = memfd_create("bundle", MFD_CLOEXEC),
                                 .messages = memfd_create("messages", MFD_CLOEXEC)};
    if (started.output < 0 || started.messages < 0 || (started.child = fork()) < 0)
        started.error = pk_fail_errno(errno, "cannot start a process to read it");
    if (started.child)
        return started;
    dup2(started.output, STDOUT_FILENO);
    dup2(started.messages, STDERR_FILENO);
    pk_texts words = {0};
    conversion_words(path, flags, &words);
    int status = invocation->run(PK_ARRAY_OF(&words));
    _exit(fflush(stdout) == 0 ? status : PK_STATUS_FAILED);
}

static pk_error *read_all(int fd, pk_bytes *bytes)
{
    off_t size = lseek(fd, 0, SEEK_END);
    if (size > BUNDLE_LIMIT)
        return pk_fail("its distinct stacks take more than the limit of %s",
                       pk_byte_size(BUNDLE_LIMIT).text);
    if (size < 0 || pread(fd, pk_reserve(bytes, (size_t)size + 1), (size_t)size, 0) != size)
        return pk_fail_errno(errno, "cannot read its rows");
    bytes->rows[bytes->count = (uint32_t)size] = '\0';
    return NULL;
}

static pk_error *explain(int messages_fd, int status)
{
    PK_AUTO_VECTOR pk_bytes messages = {0};
    pk_error *error = read_all(messages_fd, &messages);
    const char *line = messages.count ? strstr((const char *)messages.rows, ERROR_START) : NULL;
    if (error || !line)
        return error ? error : pk_fail("reading it ended with status %d", pk_shell_status(status));
    line += strlen(ERROR_START);
    error = pk_fail("%.*s", (int)strcspn(line, "\n"), line);
    error->kind = pk_shell_status(status) == PK_STATUS_MISTAKE ? PK_ERROR_USAGE : PK_ERROR_FAILURE;
    return error;
}

pk_error *conversion_finish(struct conversion *conversion, pk_bytes *bundle)
{
    PK_AUTO_CLOSE int output = conversion->output;
    PK_AUTO_CLOSE int messages = conversion->messages;
    if (conversion->error)
        return PK_TAKE(conversion->error);
    int status = 0;
    while (waitpid(conversion->child, &status, 0) < 0)
        if (errno != EINTR)
            return pk_fail_errno(errno, "cannot wait for the process that reads it");
    return status ? explain(messages, status) : read_all(output, bundle);
}
