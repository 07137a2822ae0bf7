/*
 * [2] Gathers records, and the arrays that they point to, for one call of pk_host.emit. Its memory
 * is reused from batch to batch. A zeroed one is empty.
 */
#ifndef PROFKIT_BASE_BATCH_H
#define PROFKIT_BASE_BATCH_H

#include "base/vector.h"

#include <profkit/host.h>

/* Small enough to be in the CPU's cache still when the host reads it. */
#define PK_BATCH_BYTES ((size_t)96 * 1024)

typedef struct pk_batch {
    PK_VECTOR(pk_record *) records; /* they may be changed or taken out before they are emitted */
    char *block;                    /* of PK_BATCH_BYTES */
    size_t used;
    pk_arena overflow;
} pk_batch;

__attribute__((returns_nonnull)) void *pk_batch_allocate_slowly_(pk_batch *batch, size_t size);

/* Aligned to 8 bytes and not zeroed. It stays where it is until the batch is reset. */
static inline void *pk_batch_allocate(pk_batch *batch, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!batch->block || size > PK_BATCH_BYTES - batch->used)
        return pk_batch_allocate_slowly_(batch, size);
    batch->used += size;
    return batch->block + batch->used - size;
}

/* Adds a copy of the struct that `record` starts, but not of what it points to. */
static inline void *pk_batch_add(pk_batch *batch, const pk_record *record)
{
    return *pk_push(&batch->records,
                    memcpy(pk_batch_allocate(batch, record->size), record, record->size));
}

/* Whether it is time to emit. More can always be added. */
static inline bool pk_batch_is_full(const pk_batch *batch)
{
    return batch->used > PK_BATCH_BYTES / 2 || batch->overflow.blocks;
}

/* Hands the records to the host, if there are any, and resets the batch. */
pk_error *pk_batch_emit(pk_batch *batch, const pk_host *host);

/* Drops the records and keeps the memory. */
void pk_batch_reset(pk_batch *batch);

void pk_batch_clear(pk_batch *batch);

#endif
