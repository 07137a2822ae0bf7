#include "import/input.h"

#include "base/system.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <zlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16) /* zlib's way to ask for a gzip header */
#define READ_SIZE (256 << 10)
/* Half of the most that gzip can do, which takes a file of nothing but zeros. */
#define RATIO_LIMIT 500
#define RATIO_ALLOWANCE (UINT64_C(16) << 20)
#define WRITER_WAIT_MS 3000

static int open_input(const char *path, const struct stat *status)
{
    if (strcmp(path, "-") == 0)
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (!S_ISFIFO(status->st_mode))
        return pk_open_regular(AT_FDCWD, path);
    /* A plain open would wait for ever if the writer has come and gone. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0) {
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, WRITER_WAIT_MS);
        fcntl(fd, F_SETFL, 0);
    }
    return fd;
}

static pk_error *too_large(uint64_t limit)
{
    return pk_fail("its content is over the limit of %s; profile a shorter run",
                   pk_byte_size(limit).text);
}

static pk_error *read_all(gzFile file, uint64_t limit, uint64_t file_size, pk_bytes *content)
{
    if (file_size > limit)
        return too_large(limit);
    for (int got = 1; got > 0;) {
        pk_reserve(content, (size_t)content->count + READ_SIZE + 1);
        got = gzread(file, content->rows + content->count, READ_SIZE);
        content->count += PK_MAX(got, 0);
        if (content->count > limit)
            return too_large(limit);
        if (file_size && content->count > RATIO_ALLOWANCE + RATIO_LIMIT * file_size)
            return pk_fail("it unpacks to over %d times its size, which is the limit; if it is a "
                           "profile, unpack it with gunzip",
                           RATIO_LIMIT);
    }
    content->rows[content->count] = '\0';
    int status;
    gzerror(file, &status);
    if (status == Z_ERRNO)
        return pk_fail_errno(errno, "cannot read it");
    if (status != Z_OK)
        return pk_fail("offset 0x%x of its content: the gzip stream is %s; copy or write it again",
                       content->count, status == Z_BUF_ERROR ? "cut short" : "damaged");
    return content->count ? NULL : pk_fail("it is empty, so its profiler wrote nothing");
}

pk_error *pk_import_load(const char *path, uint64_t limit, pk_bytes *content)
{
    struct stat status;
    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        return pk_fail_errno(errno, "cannot open it");
    if (S_ISDIR(status.st_mode))
        return pk_fail("it is a folder; name its files, or give it to `profkit report`");
    /* A file such as /proc/kmsg has no size, and reading it would wait. */
    if (S_ISREG(status.st_mode) && !status.st_size)
        return pk_fail("it is empty, so its profiler wrote nothing");
    PK_AUTO_CLOSE int fd = open_input(path, &status);
    if (fd < 0)
        return errno == EINVAL ? pk_fail("it is not a regular file")
                               : pk_fail_errno(errno, "cannot open it");
    if (isatty(fd))
        return pk_fail_usage(NULL, "it is a terminal; pipe a profile in, or name a file");
    gzFile file = gzdopen(pk_take_fd(&fd), "rb");
    if (!file)
        pk_out_of_memory();
    gzbuffer(file, READ_SIZE);
    pk_error *error = read_all(file, limit, S_ISREG(status.st_mode) ? status.st_size : 0, content);
    gzclose(file);
    return error;
}

void pk_import_unpack_head(pk_array first_bytes, pk_bytes *content)
{
    pk_reserve(content, PK_IMPORT_HEAD_SIZE + 1);
    z_stream gzip = {.next_in = (Bytef *)first_bytes.rows,
                     .avail_in = first_bytes.count,
                     .next_out = content->rows,
                     .avail_out = PK_IMPORT_HEAD_SIZE};
    if (inflateInit2(&gzip, GZIP_WINDOW) != Z_OK)
        pk_out_of_memory();
    inflate(&gzip, Z_SYNC_FLUSH);
    inflateEnd(&gzip);
    content->count = PK_IMPORT_HEAD_SIZE - gzip.avail_out;
    if (!content->count)
        pk_append(content, first_bytes.rows, PK_MIN(first_bytes.count, PK_IMPORT_HEAD_SIZE));
    content->rows[content->count] = '\0';
}

bool pk_import_is_utf16(const pk_bytes *content)
{
    return pk_has_utf16_mark((const char *)content->rows);
}

pk_cursor pk_import_skip_mark(const pk_bytes *content)
{
    return pk_cursor_from(pk_cursor_over(content->rows, content->count, 0),
                          pk_mark_length((const char *)content->rows));
}
