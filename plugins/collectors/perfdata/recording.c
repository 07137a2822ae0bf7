#include "recording.h"

#include "base/text.h"

void recording_describe(recording *file, const char *format, const char *text)
{
    pk_record opaque = PK_RECORD_HEADER(pk_record, PK_RECORD_OPAQUE);
    size_t size = strlen(text);
    opaque.origin =
        (pk_array){memcpy(pk_batch_allocate(&file->decoder.batch, size), text, size), size, 1};
    opaque.origin_format = format;
    recording_add(file, &opaque);
}

static pk_error *from_host(recording *file, pk_error *error)
{
    file->host_failed |= error != NULL;
    return error;
}

static void add_fields(recording *file)
{
    pk_batch *batch = &file->decoder.batch;
    PK_EACH (record, &batch->records) {
        bool is_wrapped = pk_same_text((*record)->origin_format, PK_PERF_UNJOINED_FORMAT);
        pk_fields_label(&file->fields, batch,
                        is_wrapped ? (pk_record *)(*record)->origin.rows : *record);
    }
}

pk_error *recording_emit(recording *file)
{
    if (file->fields.self)
        add_fields(file);
    return from_host(file, pk_batch_emit(&file->decoder.batch, file->host));
}

pk_error *recording_emit_before(recording *file, pk_error *error)
{
    pk_error *refusal = file->host_failed ? NULL : recording_emit(file);
    if (refusal)
        pk_error_destroy(error);
    return refusal ? refusal : error;
}

pk_error *recording_advance(recording *file, uint64_t time)
{
    return time ? from_host(file, file->host->advance(file->host, time)) : NULL;
}
