/* A recipe as the samplers hold it, and the bytes that they make by it. BPF includes this too. */
#ifndef PLUGINS_COMMON_SAMPLER_CAPTURED_H
#define PLUGINS_COMMON_SAMPLER_CAPTURED_H

#include "sampler/facts.h"

#include <profkit/recipe.h>

typedef struct pk_recipe {
    __u32 number; /* tells it from the process's earlier recipes; never 0 */
    __u32 count;
    pk_step steps[PK_RECIPE_LIMIT];
} pk_recipe;

/* pk_raw_sample_record.captured is a series of these, each with its bytes and padding to 8. */
typedef struct pk_piece_header {
    __u64 address; /* in the last piece, an enum pk_capture_ending */
    __u32 recipe;  /* its number */
    __u16 step;
    __u16 size;
} pk_piece_header;

#define PK_LAST_PIECE 0xffff

enum pk_capture_ending {
    PK_CAPTURE_WHOLE = 1,
    PK_CAPTURE_CUT,   /* at PK_NODE_LIMIT */
    PK_CAPTURE_BROKEN /* a link of the list could not be read */
};

#endif
