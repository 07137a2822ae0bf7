#include "perf_data/decoding.h"

uint32_t pk_perf_add_stream(pk_perf_decoder *decoder, const struct perf_event_attr *attr,
                            uint32_t event)
{
    pk_push(&decoder->streams, (pk_perf_stream){*attr, event, pk_perf_ticks_of(attr)});
    return decoder->streams.count - 1;
}

void pk_perf_add_id(pk_perf_decoder *decoder, uint32_t stream, uint64_t id)
{
    pk_table_put(&decoder->ids, &id, NULL)->stream = stream;
}

const pk_perf_stream *pk_perf_stream_with_id(const pk_perf_decoder *decoder, uint64_t id)
{
    __auto_type known = pk_table_find(&decoder->ids, &id);
    return known ? &decoder->streams.rows[known->stream] : NULL;
}

static uint64_t id_of_sample(pk_cursor body, uint64_t type)
{
    const uint64_t before_id =
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return 0;
    if (!(type & PERF_SAMPLE_IDENTIFIER))
        pk_cursor_rows(&body, __builtin_popcountll(type & before_id), sizeof(uint64_t));
    return pk_cursor_u64(&body);
}

static uint64_t id_in_trailer(pk_cursor body, const struct perf_event_attr *attr)
{
    /* The rest of the trailer may differ from stream to stream. */
    struct perf_event_attr layout = {.sample_type = attr->sample_type,
                                     .sample_id_all = attr->sample_id_all};
    if (layout.sample_type & PERF_SAMPLE_IDENTIFIER)
        layout.sample_type = PERF_SAMPLE_IDENTIFIER;
    pk_perf_stamp stamp;
    pk_perf_read_trailer(body, &layout, &stamp);
    return stamp.id;
}

const pk_perf_stream *pk_perf_stream_of(const pk_perf_decoder *decoder, pk_cursor record)
{
    const pk_perf_stream *first = decoder->streams.rows;
    if (decoder->streams.count <= 1)
        return first;
    bool is_sample = pk_perf_read_header(&record).type == PERF_RECORD_SAMPLE;
    uint64_t id = is_sample ? id_of_sample(record, first->attr.sample_type)
                            : id_in_trailer(record, &first->attr);
    const pk_perf_stream *stream = pk_perf_stream_with_id(decoder, id);
    return stream || (is_sample && id != 0) ? stream : first;
}

pk_error *pk_perf_decode(pk_perf_decoder *decoder, pk_cursor record, const pk_perf_stream *stream)
{
    pk_perf_decoding decoding = {
        .decoder = decoder,
        .stream = stream ? stream : pk_perf_stream_of(decoder, record),
        .body = record,
    };
    decoding.header = pk_perf_read_header(&decoding.body);
    bool is_sample = decoding.header.type == PERF_RECORD_SAMPLE;
    if (!decoding.stream) {
        decoder->stray_samples += is_sample;
        return NULL;
    }

    pk_batch *batch = &decoder->batch;
    uint32_t first = batch->records.count;
    if (is_sample)
        pk_perf_decode_sample(&decoding);
    else
        pk_perf_decode_sideband(&decoding);
    if (decoding.body.failed) {
        batch->records.count = first;
        return pk_fail("offset 0x%llx: a record of type %u is too short for its fields",
                       (unsigned long long)pk_cursor_offset(&record), decoding.header.type);
    }

    if (decoder->wants & PK_WANTS_ORIGINS && batch->records.count > first) {
        batch->records.rows[first]->origin = (pk_array){record.next, pk_cursor_left(&record), 1};
        batch->records.rows[first]->origin_format = PK_PERF_RECORD_FORMAT;
    }
    return NULL;
}

void pk_perf_decoder_clear(pk_perf_decoder *decoder)
{
    pk_batch_clear(&decoder->batch);
    pk_vector_clear(&decoder->streams);
    pk_vector_clear(&decoder->member_weights);
    pk_table_clear(&decoder->ids);
    pk_table_clear(&decoder->counters);
    *decoder = (pk_perf_decoder){0};
}
