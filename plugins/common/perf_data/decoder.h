/*
 * Turns the kernel's perf records, from a ring or a file, into pk_records.
 *
 *     pk_perf_decoder decoder = {0};
 *     uint32_t stream = pk_perf_add_stream(&decoder, &attr, event);
 *     pk_perf_add_id(&decoder, stream, id);
 *     for (each record) {
 *         error = pk_perf_decode(&decoder, pk_cursor_over(bytes, size, 0), NULL);
 *         if (pk_batch_is_full(&decoder.batch))
 *             error = pk_batch_emit(&decoder.batch, host);
 *     }
 *     error = pk_batch_emit(&decoder.batch, host);
 *
 * Names, stack copies, payloads and origins are not copied: keep a record's bytes until the batch
 * that it went into is emitted.
 */
#ifndef PROFKIT_PERF_DATA_DECODER_H
#define PROFKIT_PERF_DATA_DECODER_H

#include "base/batch.h"
#include "base/table.h"
#include "perf_data/fields.h"
#include "perf_data/ticks.h"

/* Values of pk_record.origin_format. */
#define PK_PERF_RECORD_FORMAT "perf.record"
#define PK_PERF_ATTR_FORMAT "perf.attr"
/*
 * A sample whose user stack was deferred is emitted twice if origins are wanted. Where the file has
 * it, there is an opaque record whose origin is the pk_raw_sample_record as it was decoded. The
 * sample that counts follows once its stack is there, with the second format and no origin.
 */
#define PK_PERF_UNJOINED_FORMAT "perf.unjoined-sample"
#define PK_PERF_JOINED_FORMAT "perf.joined-sample"

#define PK_PERF_KERNEL_PATH "[kernel.kallsyms]"

/* The records of one perf_event_attr, on whatever CPUs and threads it was opened. */
typedef struct pk_perf_stream {
    struct perf_event_attr attr;
    uint32_t event; /* the collector's number; PK_NONE for one that only tracks processes */
    pk_perf_ticks ticks;
} pk_perf_stream;

typedef struct pk_perf_counter_key {
    uint64_t id;
    int64_t tid;
} pk_perf_counter_key;

/* What a member of a group has counted since its leader's previous sample. */
typedef struct pk_perf_member_weight {
    uint32_t event;
    uint64_t weight;
} pk_perf_member_weight;

/* May change a sample's fields before they are used. `rest` is whatever follows them. */
typedef void pk_perf_amend(void *context, const pk_perf_stream *stream,
                           struct perf_event_header *header, pk_perf_sample *sample,
                           pk_cursor rest);

/* A zeroed one is ready for its streams. */
typedef struct pk_perf_decoder {
    pk_batch batch;         /* the results */
    uint32_t wants;         /* set it to pk_host.wants; without it, no branches and no origins */
    bool data_mappings;     /* set it to keep mappings that are not executable, too */
    bool copies_come_apart; /* set it if the caller adds the copies of stacks to the samples */
    /* Set it to get a group's sample for its leader alone, and the rest in `member_weights`. */
    bool members_come_apart;
    PK_VECTOR(pk_perf_member_weight) member_weights; /* of the last sample */
    pk_perf_amend *amend; /* set it for a writer that keeps stacks in a place of its own */
    void *amend_context;
    uint64_t latest_time;   /* the latest that any record had */
    uint64_t stray_samples; /* those dropped because no stream has their id */
    PK_VECTOR(pk_perf_stream) streams;
    PK_TABLE(struct {
        uint64_t key;
        uint32_t stream;
    })
    ids;
    PK_TABLE(struct {
        pk_perf_counter_key key;
        uint64_t value;
    })
    counters; /* the last readings, for PERF_SAMPLE_READ */
} pk_perf_decoder;

/* Returns the stream's index. */
uint32_t pk_perf_add_stream(pk_perf_decoder *decoder, const struct perf_event_attr *attr,
                            uint32_t event);

/*
 * Says whose a kernel id (PERF_EVENT_IOC_ID) is. Needed for the members of a PERF_SAMPLE_READ
 * group, and wherever pk_perf_decode is left to find the stream.
 */
void pk_perf_add_id(pk_perf_decoder *decoder, uint32_t stream, uint64_t id);

/* The stream with this id, or NULL. It is valid until a stream is added. */
const pk_perf_stream *pk_perf_stream_with_id(const pk_perf_decoder *decoder, uint64_t id);

/*
 * The stream of a record, by its id. The ids of all streams must be in the same place, as they are
 * with PERF_SAMPLE_IDENTIFIER. A sample with an unknown id has none; any other record has the
 * first.
 */
const pk_perf_stream *pk_perf_stream_of(const pk_perf_decoder *decoder, pk_cursor record);

/*
 * Adds what one record says to the batch: often one pk_record, sometimes none or several. `record`
 * covers exactly its bytes, header included. If `stream` is NULL, pk_perf_stream_of finds it;
 * a sample's must be one of the decoder's. Types that say nothing to a profile are passed over. It
 * fails only if a record is malformed.
 */
pk_error *pk_perf_decode(pk_perf_decoder *decoder, pk_cursor record, const pk_perf_stream *stream);

/*
 * The module behind a user-space path from a perf record or /proc/PID/maps: a file, the vdso or
 * anonymous code. Its path is `path`, or a copy in `batch` that has lost " (deleted)".
 */
pk_module_identity pk_perf_identify(pk_batch *batch, const char *path);

void pk_perf_decoder_clear(pk_perf_decoder *decoder);

#endif
