#include "base/batch.h"

void *pk_batch_allocate_slowly_(pk_batch *batch, size_t size)
{
    if (batch->block || size > PK_BATCH_BYTES)
        return pk_arena_allocate(&batch->overflow, size);
    batch->block = pk_allocate(PK_BATCH_BYTES, 1);
    batch->used = size;
    return batch->block;
}

pk_error *pk_batch_emit(pk_batch *batch, const pk_host *host)
{
    pk_error *error = batch->records.count ? host->emit(host, PK_ARRAY_OF(&batch->records)) : NULL;
    pk_batch_reset(batch);
    return error;
}

void pk_batch_reset(pk_batch *batch)
{
    batch->records.count = 0;
    batch->used = 0;
    pk_arena_clear(&batch->overflow);
}

void pk_batch_clear(pk_batch *batch)
{
    pk_batch_reset(batch);
    pk_vector_clear(&batch->records);
    free(PK_TAKE(batch->block));
}
