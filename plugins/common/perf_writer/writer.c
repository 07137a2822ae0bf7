#include "perf_writer/writer.h"

#include "base/text.h"

void writer_begin(writer *out, const pk_output *output, bool compressed)
{
    container_init(&out->file, output, compressed);
    PK_AUTO_FREE char *name = pk_format("profkit %s", out->host->version);
    pk_begin_chunk chunk = {PK_RECORD_HEADER(pk_begin_chunk, PK_CHUNK_BEGIN), PK_CHUNK_VERSION,
                            name};
    write_chunk(out, &chunk.header);
}

void writer_add(writer *out, const pk_record *record)
{
    if (record->kind == PK_RECORD_SAMPLE)
        write_sample(out, (const pk_sample *)record);
    else
        write_record(out, record);
}

pk_error *writer_flush(writer *out)
{
    ensure_stream(out);
    return container_flush(&out->file);
}

pk_error *writer_finish(writer *out, const pk_report *report)
{
    PK_EACH_ROW (pk_note, note, report->notes) {
        pk_note_chunk chunk = {PK_RECORD_HEADER(pk_note_chunk, PK_CHUNK_NOTE), note->level,
                               note->text};
        if (!(note->flags & PK_NOTE_OF_ANALYSIS))
            write_chunk(out, &chunk.header);
    }
    pk_error *error = writer_flush(out);
    if (!error)
        error = write_names(out, report);
    if (error)
        return error;
    write_chunk(out, &(pk_record)PK_RECORD_HEADER(pk_record, PK_CHUNK_END));
    error = container_finish(&out->file);

    const char *path = out->file.output->path;
    /* What went into a pipe cannot be read there again. */
    if (!error && out->file.output->flags & PK_OUTPUT_SEEKABLE)
        pk_log(out->host, PK_LOG_HINT,
               "wrote %s sample%s to %s (%s); read it with: profkit report -i %s",
               pk_grouped(out->samples).text, out->samples == 1 ? "" : "s", path,
               pk_byte_size(out->file.size).text, path);
    return error;
}

void writer_deinit(writer *out)
{
    container_deinit(&out->file);
    pk_vector_clear(&out->stream_of_event);
    pk_table_clear(&out->frames);
    pk_vector_clear(&out->last_frames);
    pk_table_clear(&out->derived_events);
    pk_perf_decoder_clear(&out->checker);
}
