#include "writer.h"

#include "protobuf/message.h"

enum {
    CHUNK_SIZE = 64 * 1024,
    GZIP_WINDOW = MAX_WBITS + 16, /* zlib's way to ask for a gzip header */
    ZLIB_MEMORY_LEVEL = 8
};

pk_error *writer_open(pprof_writer *writer, FILE *stream)
{
    *writer = (pprof_writer){.stream = stream};
    int status = deflateInit2(&writer->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
                              ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    if (status != Z_OK)
        return pk_fail("cannot start gzip: %s", zError(status));
    writer_text(writer, "");
    return NULL;
}

int64_t writer_text(pprof_writer *writer, const char *text)
{
    /* pprof prints texts as they are. */
    const char *safe = text ? pk_text_printable(text, &writer->scratch) : "";
    return pk_pool_number(&writer->strings, safe, strlen(safe));
}

static void compress_pending(pprof_writer *writer, int flush)
{
    uint8_t chunk[CHUNK_SIZE];
    writer->gzip.next_in = writer->pending.rows;
    writer->gzip.avail_in = writer->pending.count;
    do {
        writer->gzip.next_out = chunk;
        writer->gzip.avail_out = sizeof chunk;
        deflate(&writer->gzip, flush);
        fwrite(chunk, 1, sizeof chunk - writer->gzip.avail_out, writer->stream);
    } while (writer->gzip.avail_out == 0);
    writer->pending.count = 0;
}

void writer_add(pprof_writer *writer, const pprof_profile *part)
{
    pk_message_pack(&part->base, &writer->pending);
    if (writer->pending.count >= CHUNK_SIZE)
        compress_pending(writer, Z_NO_FLUSH);
}

void writer_close(pprof_writer *writer)
{
    PK_EACH (text, &writer->strings.texts)
        WRITER_ADD_ONE(writer, string_table, (char *)*text);
    compress_pending(writer, Z_FINISH);
    deflateEnd(&writer->gzip);
    pk_vector_clear(&writer->pending);
    pk_vector_clear(&writer->scratch);
    pk_pool_clear(&writer->strings);
}
