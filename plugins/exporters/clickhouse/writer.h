/* What the files of this exporter share. */
#ifndef CLICKHOUSE_WRITER_H
#define CLICKHOUSE_WRITER_H

#include "base/pool.h"
#include "fleet/bundle.h"

#include <profkit/plugin.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct event_sums {
    uint64_t id;
    uint64_t samples;
    uint64_t weight;
    uint64_t edge_checksum;
};

struct writer {
    const pk_host *host;
    const pk_report *report;
    PK_VECTOR(pk_metric_record) metrics;
    PK_VECTOR(pk_count) counts; /* by event: the sums of all runs */
    pk_pool texts;
    struct event_sums *events;
    uint64_t *id_of_frame; /* 0 until it is written, as is the next */
    uint64_t *id_of_stack;
    pk_bytes row;
};

/* Ids are hashes of what a row holds, so every host gives one stack the same id. */
static inline uint64_t take_hash(pk_bytes *row)
{
    uint64_t hash = XXH3_64bits(row->rows, row->count);
    row->count = 0;
    return hash;
}

/* Writes `row`, empties it, and returns its id. */
static inline uint64_t write_row(struct writer *self, enum pk_fleet_table table)
{
    uint32_t size = self->row.count;
    pk_bundle_head head = {take_hash(&self->row), table, size};
    FILE *stream = self->host->output(self->host)->stream;
    fwrite(&head, sizeof head, 1, stream);
    fwrite(self->row.rows, 1, size, stream);
    return head.id;
}

/* These write the row, and those of its frames, and return its id. */
uint64_t write_stack(struct writer *self, uint32_t stack);
uint64_t write_edge(struct writer *self, const pk_edge *edge);

/* Fails if the report cannot be stored as one recording. */
pk_error *write_start(struct writer *self);

/* After the samples, whose sums it holds. */
void write_recording(struct writer *self);

#endif
