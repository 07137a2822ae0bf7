/* Recordings that are sent together, since ClickHouse does best with few, large inserts. */
#ifndef PUSH_BATCH_H
#define PUSH_BATCH_H

#include "base/table.h"
#include "files.h"
#include "fleet/bundle.h"

/* Frames or stacks, each once, without their first two columns. */
struct shared_rows {
    PK_TABLE(struct shared_row {
        uint64_t key;
        uint32_t offset;
        uint32_t size;
        bool is_sent;
    })
    rows;
    pk_bytes bytes;
};

/* A zeroed one is empty. */
struct batch {
    struct shared_rows frames;
    struct shared_rows stacks;
    pk_bytes samples;
    pk_bytes recordings;
    PK_TABLE(struct { int64_t key; }) days;
    uint64_t upload; /* of the latest recording */
    uint32_t count;
};

/* `rows` is what follows the start of the bundle. */
void batch_add(struct batch *batch, const struct file *file, pk_bundle_start start, pk_cursor rows);

bool batch_is_full(const struct batch *batch);

/* With `force` it also sends the frames and stacks that the server has. */
pk_error *batch_send(struct batch *batch, pk_fleet *fleet, bool force);

void batch_clear(struct batch *batch);

#endif
