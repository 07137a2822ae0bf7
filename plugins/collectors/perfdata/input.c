#include "input.h"

#include "base/system.h"
#include "base/text.h"
#include "perf_data/recognize.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <zlib.h>

#define COPY_SIZE ((size_t)256 * 1024)
#define SECTION_LIMIT (UINT64_C(256) << 20)
#define UNPACKED_LIMIT (UINT64_C(4) << 30)
/* Half of the most that gzip can do, which takes a file of nothing but zeros. */
#define UNPACKED_RATIO_LIMIT 500
#define UNPACKED_ALLOWANCE (UINT64_C(16) << 20)
#define TRAILING_ZEROS_LIMIT (UINT64_C(256) << 20)
#define WRITER_WAIT_MS 3000

typedef struct opening {
    uint8_t bytes[PK_PERF_PIPE_HEADER_SIZE];
    size_t size;
} opening;

pk_error *input_read(const input *source, uint64_t offset, void *bytes, size_t size, size_t *got)
{
    /* A file such as /proc/kmsg has no size, and reading it would wait. */
    *got = 0;
    if (source->seekable && source->size == 0)
        return NULL;
    ssize_t result = TEMP_FAILURE_RETRY(source->seekable ? pread(source->fd, bytes, size, offset)
                                                         : read(source->fd, bytes, size));
    *got = result > 0 ? (size_t)result : 0;
    return result < 0 ? pk_fail_errno(errno, "offset 0x%" PRIx64 ": cannot read", offset) : NULL;
}

static pk_error *read_fully(const input *source, uint64_t offset, void *bytes, size_t size,
                            size_t *total)
{
    size_t got = 1;
    pk_error *error = NULL;
    for (*total = 0; *total < size && got && !error; *total += got)
        error = input_read(source, offset + *total, (char *)bytes + *total, size - *total, &got);
    return error;
}

uint64_t input_find_trailing_zeros(const input *source)
{
    if (!source->seekable)
        return UINT64_MAX;
    static const uint8_t zeros[4096];
    uint8_t block[sizeof zeros];
    uint64_t start = source->size;
    while (start > 0 && source->size - start < TRAILING_ZEROS_LIMIT) {
        size_t size = PK_MIN(start, sizeof block);
        if (pread(source->fd, block, size, start - size) != (ssize_t)size)
            break;
        if (memcmp(block, zeros, size) != 0) {
            while (block[--size] == 0)
                start--;
            break;
        }
        start -= size;
    }
    return start;
}

pk_error *input_read_section(const input *source, pk_perf_section section, const char *what,
                             pk_bytes *bytes, pk_cursor *cursor)
{
    *cursor = pk_cursor_over(NULL, 0, section.offset);
    if (!input_holds(source, section))
        return pk_fail("offset 0x%" PRIx64 ": the file ends at 0x%" PRIx64 ", before the end of %s",
                       section.offset, source->size, what);
    if (section.size > SECTION_LIMIT)
        return pk_fail("offset 0x%" PRIx64 ": the size of %s is over the limit of %s",
                       section.offset, what, pk_byte_size(SECTION_LIMIT).text);
    pk_reserve(bytes, section.size);
    size_t got;
    pk_error *error = read_fully(source, section.offset, bytes->rows, section.size, &got);
    *cursor = pk_cursor_over(bytes->rows, got, section.offset);
    return error;
}

/* ---- A file's sections lie after its data, so what cannot seek goes to a temporary file. ---- */

static pk_error *create_spool(input *spool)
{
    PK_AUTO_FCLOSE FILE *file = NULL;
    pk_error *error = pk_temporary_file(&file);
    *spool = (input){.fd = error ? -1 : fcntl(fileno(file), F_DUPFD_CLOEXEC, 0), .seekable = true};
    return error || spool->fd >= 0 ? error : pk_fail_temporary(errno);
}

static pk_error *append(input *spool, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            TEMP_FAILURE_RETRY(pwrite(spool->fd, bytes + done, size - done, spool->size));
        if (written < 0)
            return pk_fail_temporary(errno);
        done += written;
        spool->size += written;
    }
    return NULL;
}

static pk_error *copy_pipe(const input *source, const opening *first, input *spool)
{
    PK_AUTO_FREE uint8_t *buffer = pk_allocate(COPY_SIZE, 1);
    pk_error *error = append(spool, first->bytes, first->size);
    for (size_t got = 1; got && !error;) {
        error = input_read(source, spool->size, buffer, COPY_SIZE, &got);
        if (!error)
            error = append(spool, buffer, got);
    }
    return error;
}

static void close_gzip(gzFile *file)
{
    if (*file)
        gzclose(*file);
}

static pk_error *unpack_gzip(const input *source, const opening *first, input *spool)
{
    (void)first;
    PK_AUTO_FREE uint8_t *buffer = pk_allocate(COPY_SIZE, 1);
    lseek(source->fd, 0, SEEK_SET);
    PK_AUTO(close_gzip) gzFile file = gzdopen(fcntl(source->fd, F_DUPFD_CLOEXEC, 0), "r");
    if (!file)
        return pk_fail_errno(errno, "cannot unpack it");
    /* A stream that is cut short ends without an error, and gives a recording that is. */
    for (int got; (got = gzread(file, buffer, COPY_SIZE)) != 0;) {
        if (got < 0)
            return pk_fail("offset 0x%llx: its gzip stream is damaged", (long long)gzoffset(file));
        pk_error *error = append(spool, buffer, got);
        if (error)
            return error;
        if (spool->size == (uint64_t)got && !pk_perf_has_magic(buffer, got))
            break;
        if (spool->size > UNPACKED_LIMIT)
            return pk_fail("it unpacks to more than %s; unpack it with gunzip first",
                           pk_byte_size(UNPACKED_LIMIT).text);
        if (spool->size > UNPACKED_ALLOWANCE + UNPACKED_RATIO_LIMIT * (uint64_t)gzoffset(file))
            return pk_fail("it unpacks to over %d times its size; unpack it with gunzip first",
                           UNPACKED_RATIO_LIMIT);
    }
    return NULL;
}

static pk_error *spool_with(pk_error *(*copy)(const input *, const opening *, input *),
                            input *source, opening *first)
{
    input spool;
    pk_error *error = create_spool(&spool);
    if (!error)
        error = copy(source, first, &spool);
    input_close(source);
    *source = spool;
    return error ? error : read_fully(source, 0, first->bytes, sizeof first->bytes, &first->size);
}

static bool is_pipe_format(const opening *first)
{
    pk_cursor size = pk_cursor_over(first->bytes, first->size, 0);
    pk_cursor_bytes(&size, PK_PERF_MAGIC_SIZE);
    return pk_cursor_u64(&size) == PK_PERF_PIPE_HEADER_SIZE;
}

static pk_error *check_magic(input *source, const opening *first)
{
    if (first->size == 0 && !source->seekable)
        return pk_fail("offset 0x0: it is empty: nothing writes to it, or its recorder failed");
    if (first->size == 0)
        return pk_fail("offset 0x0: it is empty, so its recorder wrote nothing");
    if (pk_begins_with(first->bytes, first->size, PK_PERF_BIG_ENDIAN_MAGIC))
        return pk_fail("offset 0x0: it was recorded on a big-endian machine, which profkit "
                       "cannot read; use perf");
    source->foreign = !pk_perf_has_magic(first->bytes, first->size);
    if (source->foreign)
        return pk_fail("offset 0x0: it is not a recording: one by profkit, perf, simpleperf or "
                       "hiperf starts with " PK_PERF_MAGIC);
    return NULL;
}

static pk_error *take_file(input *source, int fd)
{
    struct stat status;
    *source = (input){.fd = fd};
    if (fd < 0 || fstat(fd, &status) != 0)
        return errno == EINVAL ? pk_fail("it is not a regular file")
                               : pk_fail_errno(errno, "cannot open it");
    source->seekable = S_ISREG(status.st_mode);
    source->size = source->seekable ? (uint64_t)status.st_size : 0;
    return NULL;
}

/* The writer of a FIFO may start a moment after its reader. If none does, it reads as empty. */
static int open_fifo(const char *path)
{
    struct pollfd fifo = {open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), POLLIN, 0};
    if (fifo.fd >= 0) {
        poll(&fifo, 1, WRITER_WAIT_MS);
        fcntl(fifo.fd, F_SETFL, 0);
    }
    return fifo.fd;
}

static int open_named(const char *path)
{
    if (strcmp(path, "-") == 0)
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode) ? open_fifo(path)
                                                                : pk_open_regular(AT_FDCWD, path);
}

pk_error *input_open(input *source, const char *path, bool is_part)
{
    opening first = {0};
    pk_error *error = is_part ? input_open_part(source, path) : take_file(source, open_named(path));
    if (!error && isatty(source->fd))
        error = pk_fail_usage(NULL, "it is a terminal; pipe a recording in, or name a file");
    if (!error)
        error = read_fully(source, 0, first.bytes, sizeof first.bytes, &first.size);
    if (!error && !source->seekable && !is_pipe_format(&first) &&
        (pk_perf_has_magic(first.bytes, first.size) ||
         pk_begins_with(first.bytes, first.size, PK_GZIP_MAGIC)))
        error = spool_with(copy_pipe, source, &first);
    if (!error && source->seekable && pk_begins_with(first.bytes, first.size, PK_GZIP_MAGIC))
        error = spool_with(unpack_gzip, source, &first);
    source->pipe_format = is_pipe_format(&first);
    return error ? error : check_magic(source, &first);
}

pk_error *input_open_part(input *source, const char *path)
{
    return take_file(source, pk_open_regular(AT_FDCWD, path));
}

void input_close(input *source)
{
    if (source->fd >= 0)
        close(pk_take_fd(&source->fd));
}
