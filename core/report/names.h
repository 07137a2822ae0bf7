/* Names for the profile's frames: symbolizers are asked once per module, in one sorted batch. */
#ifndef CORE_REPORT_NAMES_H
#define CORE_REPORT_NAMES_H

#include "model/profile.h"

#include <profkit/symbolizer.h>

struct namer {
    const char *name;
    void *self;
    pk_error *(*symbolize)(void *self, const pk_lookup *lookup);
};

struct function_row {
    pk_function key;
};

struct names {
    PK_TABLE(struct function_row) functions;
    PK_VECTOR(pk_line) lines;   /* each belongs to one frame */
    PK_VECTOR(pk_frame) frames; /* in the order of the profile's, unless a view rewrote them */
};

struct naming {
    pk_array namers;    /* struct namer, in the order to ask them */
    uint32_t flags;     /* enum pk_lookup_flags */
    bool across_builds; /* strip what differs between builds of one function */
};

/* Names the frames that are new since the last call, if only as library+0xoffset. */
void names_update(struct names *names, struct profile *profile, const struct naming *naming);

/* Adds a line to the chain of the frame that was last given one, or begins a frame's chain. */
void names_add_line(struct names *names, pk_frame *frame, const pk_function *function,
                    const char *file, uint32_t line);

void names_deinit(struct names *names);

static inline const pk_function *names_innermost(const struct names *names, uint32_t frame)
{
    return &names->functions.rows[names->lines.rows[names->frames.rows[frame].first_line].function]
                .key;
}

/* Logs what was tried for each module that has frames without a name. */
void names_explain(const struct names *names, const struct profile *profile);

#endif
