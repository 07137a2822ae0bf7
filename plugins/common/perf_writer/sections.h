/* What perf learns from a recording's attrs and feature sections. profkit reads its chunks. */
#ifndef PROFKIT_PERF_WRITER_SECTIONS_H
#define PROFKIT_PERF_WRITER_SECTIONS_H

#include "base/pool.h"
#include "perf_writer/bytes.h"
#include "perf_writer/tracing.h"

#include <profkit/record.h>

/* perf refuses an attr that is newer than itself, and this size has every field that is used. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER5

/* The most that one compressed record unpacks to. Even if it grows, it fits in the record. */
#define COMPRESSED_SLICE 60000
#define COMPRESSION_LEVEL 3

typedef struct stream {
    struct perf_event_attr attr;
    uint64_t id;
    const char *name;
} stream;

typedef struct description {
    pk_pool texts;
    PK_VECTOR(stream) streams;
    PK_TABLE(struct {
        const char *key;
        const char *value;
    })
    properties;
    pk_texts command;
    PK_TABLE(struct {
        const char *key; /* a path */
        pk_module_identity identity;
    })
    build_ids;
    tracepoint_list tracepoints;
    bool compressed;
} description;

/* Takes note of a property, a command or a mapping; passes over any other record. */
void sections_observe(description *about, const pk_record *record);

/* Adds the content of a feature. False if there is none. */
bool sections_put(description *about, uint32_t feature, pk_bytes *out);

void sections_clear(description *about);

#endif
