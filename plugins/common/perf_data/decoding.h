/* What the parts of the decoder share. Plugins use decoder.h. */
#ifndef PROFKIT_PERF_DATA_DECODING_H
#define PROFKIT_PERF_DATA_DECODING_H

#include "perf_data/decoder.h"

/* One record on its way through. */
typedef struct pk_perf_decoding {
    pk_perf_decoder *decoder;
    const pk_perf_stream *stream;
    struct perf_event_header header;
    pk_cursor body;
} pk_perf_decoding;

/* These leave `body` failed if the record is too short for its fields. */
void pk_perf_decode_sample(pk_perf_decoding *record);
void pk_perf_decode_sideband(pk_perf_decoding *record);

#endif
