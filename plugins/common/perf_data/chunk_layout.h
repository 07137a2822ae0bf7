/* The fields of each kind of chunk, which drive both the writer and the reader in chunk.c. */
#ifndef PROFKIT_PERF_DATA_CHUNK_LAYOUT_H
#define PROFKIT_PERF_DATA_CHUNK_LAYOUT_H

#include "perf_data/chunk.h"

typedef enum pk_field_type {
    PK_FIELD_END,
    PK_FIELD_U16,
    PK_FIELD_U32,
    PK_FIELD_U64, /* a double's bits too */
    PK_FIELD_ID,  /* 32 bits that are often all ones, so they are stored plus 1 */
    PK_FIELD_TEXT,
    PK_FIELD_OPTIONAL_TEXT,
    PK_FIELD_BYTES,
    PK_FIELD_IDENTITY,
    PK_FIELD_LIST,
    PK_FIELD_START_LINES /* of all the symbols of a list of ranges; an older file lacks them */
} pk_field_type;

typedef struct pk_field {
    pk_field_type type;
    uint32_t offset;
    const struct pk_layout *row; /* of a list */
} pk_field;

#define PK_LAYOUT_FIELDS 12

typedef struct pk_layout {
    uint32_t size;                     /* of the struct */
    pk_field fields[PK_LAYOUT_FIELDS]; /* up to the first PK_FIELD_END */
} pk_layout;

/* What every chunk begins with. */
extern const pk_layout pk_chunk_header_layout;

/* What follows that in a chunk of this kind; NULL if the kind is unknown. */
const pk_layout *pk_chunk_layout(uint32_t kind);

#endif
