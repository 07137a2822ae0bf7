#include "recording.h"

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

pk_error *recording_emit(recording *file)
{
    pk_batch *batch = &file->decoder.batch;
    pk_array records = pk_fields_label(&file->fields, PK_ARRAY_OF(&batch->records));
    pk_error *error = records.count ? file->host->emit(file->host, records) : NULL;
    pk_batch_reset(batch);
    return from_host(file, error);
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
