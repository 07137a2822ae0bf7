/* Gathers the pieces of memory that were copied for a sample. A zeroed one is empty. */
#ifndef PLUGINS_COMMON_SAMPLER_CAPTURE_H
#define PLUGINS_COMMON_SAMPLER_CAPTURE_H

#include "base/vector.h"

#include <profkit/record.h>

typedef struct pk_capture {
    PK_VECTOR(pk_memory_range) ranges;
    pk_bytes bytes;
    pk_bytes other_bytes; /* those that are not in the sample's `stack_copy` */
    PK_VECTOR(pk_memory_range) other_ranges;
} pk_capture;

/* Room for what was at that address. Pieces may overlap, and join if one follows the other. */
uint8_t *pk_capture_add(pk_capture *capture, uint64_t address, uint32_t size);

/* Gives a sample its `stack_copy`, `memory_ranges` and `memory`, on loan until the next call. */
void pk_capture_lend(pk_capture *capture, uint64_t stack_pointer, pk_raw_sample_record *sample);

/* Empties it, and keeps its memory. */
void pk_capture_reset(pk_capture *capture);
void pk_capture_clear(pk_capture *capture);

#endif
