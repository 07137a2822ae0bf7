/* Collector `hiperf`: reads hiperf's protobuf reports, so that `profkit dump` can show them. */
#include "describe.h"

#include "base/cursor.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <profkit/plugin.h>

/* The largest records are the names of one file's functions, and stay far below this. */
#define RECORD_SIZE_LIMIT (UINT32_C(64) << 20)

typedef struct report_reader {
    const pk_host *host;
    FILE *stream;
    uint64_t offset; /* of what is read next */
    pk_bytes bytes;
    describer describer;
} report_reader;

static uint32_t accepts(pk_array first_bytes)
{
    return first_bytes.count >= PK_HIPERF_MAGIC_SIZE &&
           memcmp(first_bytes.rows, PK_HIPERF_MAGIC, PK_HIPERF_MAGIC_SIZE) == 0;
}

/* The cursor is valid until the next read. */
static pk_error *read_bytes(report_reader *reader, uint32_t size, const char *what,
                            pk_cursor *cursor)
{
    pk_reserve(&reader->bytes, size);
    size_t got = fread(reader->bytes.rows, 1, size, reader->stream);
    *cursor = pk_cursor_over(reader->bytes.rows, got, reader->offset);
    if (ferror(reader->stream))
        return pk_fail_errno(errno, "offset 0x%" PRIx64, reader->offset);
    if (got < size)
        return pk_fail("offset 0x%" PRIx64 ": the file is cut short in %s; export or copy it again",
                       reader->offset, what);
    reader->offset += size;
    return NULL;
}

static pk_error *read_header(report_reader *reader)
{
    pk_cursor cursor;
    pk_error *error =
        read_bytes(reader, PK_HIPERF_MAGIC_SIZE + sizeof(uint16_t), "its header", &cursor);
    if (error)
        return error;
    char magic[PK_HIPERF_MAGIC_SIZE];
    pk_cursor_copy(&cursor, magic, sizeof magic);
    if (!accepts((pk_array)PK_ARRAY(magic)))
        return pk_fail("it does not begin with %s, so it is no hiperf report", PK_HIPERF_MAGIC);
    unsigned version = pk_cursor_u16(&cursor);
    if (version != PK_HIPERF_VERSION)
        return pk_fail("it has version %u, and only version %d is known", version,
                       PK_HIPERF_VERSION);
    return NULL;
}

static pk_error *emit_description(report_reader *reader, const pk_hiperf_record *message)
{
    const char *text = describe(&reader->describer, message);
    pk_record record = PK_RECORD_HEADER(pk_record, PK_RECORD_OPAQUE);
    record.origin = (pk_array){text, strlen(text), 1};
    record.origin_format = "text";
    return pk_emit(reader->host, &record);
}

static pk_error *read_record(report_reader *reader, bool *ended)
{
    uint64_t start = reader->offset;
    pk_cursor cursor;
    pk_error *error = read_bytes(reader, sizeof(uint32_t), "the length of a record", &cursor);
    if (error)
        return error;
    uint32_t size = pk_cursor_u32(&cursor);
    *ended = size == 0;
    if (*ended)
        return NULL;
    if (size > RECORD_SIZE_LIMIT)
        return pk_fail("offset 0x%" PRIx64 ": a record of %s is past the limit of %s", start,
                       pk_byte_size(size).text, pk_byte_size(RECORD_SIZE_LIMIT).text);
    error = read_bytes(reader, size, "a record", &cursor);
    if (error)
        return error;

    pk_hiperf_record *message = ohos__developtools__hiperf__proto__hiperf_record__unpack(
        NULL, size, pk_cursor_bytes(&cursor, size));
    if (!message)
        return pk_fail("offset 0x%" PRIx64 ": a record is damaged; export or copy the file again",
                       start);
    error = emit_description(reader, message);
    protobuf_c_message_free_unpacked(&message->base, NULL);
    return error;
}

static pk_error *read_file(const pk_host *host, const char *path)
{
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : pk_open_regular(AT_FDCWD, path);
    PK_AUTO_FCLOSE FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");
    if (!stream)
        return errno == EINVAL ? pk_fail("it is not a regular file")
                               : pk_fail_errno(errno, "cannot open it");

    report_reader reader = {.host = host, .stream = stream};
    pk_source_record source = {PK_RECORD_HEADER(pk_source_record, PK_RECORD_SOURCE), path};
    pk_error *error = read_header(&reader);
    if (!error)
        error = pk_emit(host, &source.header);
    for (bool ended = false; !error && !ended;)
        error = read_record(&reader, &ended);
    pk_vector_clear(&reader.bytes);
    describer_clear(&reader.describer);
    return error;
}

static pk_error *read_inputs(void *self, uint32_t *finished)
{
    const pk_host *host = self;
    if (!(host->wants & PK_WANTS_ORIGINS))
        return pk_fail_usage("inputs", "a hiperf protobuf report can only be shown with `profkit "
                                       "dump`; report from the recording that it was made from");
    PK_EACH_ROW (const char *, path, pk_option_list(host, "inputs")) {
        pk_error *error = read_file(host, *path);
        if (error)
            return pk_error_wrap(error, "%s", *path);
    }
    *finished = 1;
    return NULL;
}

static const pk_option options[] = {
    {.name = "inputs",
     .type = PK_OPTION_TEXTS,
     .letter = 'i',
     .default_value = "perf.proto",
     .help = "The reports to read; - is standard input"},
};

static const pk_file_reader file_reader = {
    .size = sizeof file_reader, .accepts = accepts, .format = "hiperf's protobuf report, for dump"};
static const pk_extension extensions[] = {{PK_FILE_READER, &file_reader}};
static const pk_collector collector = {.size = sizeof collector, .read = read_inputs};

PK_PLUGIN = {
    .size = sizeof(pk_plugin),
    .abi = PK_ABI,
    .kind = PK_COLLECTOR,
    .name = "hiperf",
    .summary = "Reads hiperf's protobuf report, for profkit dump",
    .options = PK_ARRAY(options),
    .extensions = PK_ARRAY(extensions),
    .collector = &collector,
};
