/*
 * Chunks hold what profkit saves in a recording and perf.data has no place for. Each is one
 * pk_record, or one of the structs here, in one or more records of a type that perf skips.
 * docs/recordings.md describes the bytes.
 */
#ifndef PROFKIT_PERF_DATA_CHUNK_H
#define PROFKIT_PERF_DATA_CHUNK_H

#include "base/batch.h"
#include "perf_data/file.h"

/* It rises only for a change that a reader cannot skip, unlike a new kind or a last field. */
#define PK_CHUNK_VERSION 1
#define PK_CHUNK_LIMIT ((size_t)64 << 20)

/* Kinds of chunk beyond those of enum pk_record_kind. */
enum pk_chunk_kind {
    PK_CHUNK_BEGIN = 256,
    PK_CHUNK_END = 257, /* a bare pk_record: the recording was finished in good order */
    PK_CHUNK_STREAM = 258,
    PK_CHUNK_NOTE = 259,
    PK_CHUNK_CONTEXT = 260,
    PK_CHUNK_DERIVED_SAMPLE = 261 /* a pk_raw_sample_record that no record of perf's follows */
};

/* Comes first in the data. From here on, events are defined by chunks alone. */
typedef struct pk_begin_chunk {
    pk_record header;
    uint32_t version;
    const char *writer;
} pk_begin_chunk;

/* The records with this id have this layout, and belong to this event. */
typedef struct pk_stream_chunk {
    pk_record header;
    uint64_t id;
    uint32_t event;
    pk_array attr; /* bytes */
} pk_stream_chunk;

/* A warning or notice of the run. */
typedef struct pk_note_chunk {
    pk_record header;
    uint32_t level; /* enum pk_log_level */
    const char *text;
} pk_note_chunk;

/*
 * The symbolic frames and the labels of the next sample. Outer frames seldom change, so it may keep
 * those of the context before it, each as far from the root as it was.
 */
typedef struct pk_context_chunk {
    pk_record header;
    pk_array symbolic_stack; /* pk_frame_use */
    pk_array labels;         /* pk_label */
    uint32_t kept;           /* outer frames, which follow those of `symbolic_stack` */
    uint32_t native_depth;   /* of the sample */
} pk_context_chunk;

/*
 * Adds the records that carry `record`. False, with none added, if it is too large or unknown. In a
 * pipe, AutoFDO would take the records that carry a file's chunks for the names of events.
 */
bool pk_chunk_write(pk_bytes *out, const pk_record *record, bool in_pipe);

/* The part of a chunk that one record holds. */
typedef struct pk_chunk_piece {
    uint32_t kind;
    bool continues; /* in the next record */
    pk_cursor bytes;
} pk_chunk_piece;

/* Reads the body of a record of this type. False if it is not a chunk's. */
bool pk_chunk_read_piece(uint32_t type, pk_cursor body, pk_chunk_piece *piece);

/*
 * Makes a record from the joined pieces of a chunk, in the memory of `batch` but without adding it.
 * NULL if the kind is unknown, or if the chunk is malformed, which leaves `bytes` failed.
 */
pk_record *pk_chunk_read(pk_batch *batch, uint32_t kind, pk_cursor *bytes);

#endif
