/* Reads the chunks of profkit's own recordings; see perf_data/chunk.h. */
#ifndef PROFKIT_PERFDATA_CHUNKS_H
#define PROFKIT_PERFDATA_CHUNKS_H

#include "perf_data/chunk.h"
#include "recording.h"

typedef struct raw_chunk {
    pk_bytes bytes;
    uint64_t offset; /* of its first piece */
} raw_chunk;

typedef struct chunk_reader {
    bool ended;   /* in good order */
    bool unwinds; /* stack copies are unwound again, in place of the stacks that were saved */
    bool has_source;
    bool replaces_mapping;
    bool awaits_sample;
    raw_chunk partial; /* the pieces so far */
    raw_chunk details; /* of the sample that is awaited */
    raw_chunk context; /* likewise; empty if it has none */
    uint32_t frames;   /* how many the current source has defined */
    uint32_t stream;   /* the one that was defined last */
    uint64_t unknown;  /* chunks of kinds that were skipped */
    uint64_t code_epoch;
    PK_VECTOR(pk_frame_use) last_frames; /* of the last context */
    uint32_t last_native_depth;
    PK_VECTOR(bool) defined; /* by event, in the current source */
} chunk_reader;

/* The body of a record of a type that carries chunks, be it a chunk's or perf's own. */
pk_error *chunks_read(recording *file, uint32_t type, pk_cursor body);

/*
 * Completes what was decoded from the record at `offset`, which is the batch from `first` on, with
 * the chunk that came before it.
 */
pk_error *chunks_complete(recording *file, uint32_t first, uint64_t offset);

void chunks_clear(chunk_reader *chunks);

#endif
